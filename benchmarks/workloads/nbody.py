"""The velocities of bodies that fall together from rest, under softened gravity."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(41, 3), small=(512, 200), large=(32768, 5))
TOLERANCE = 1e-3


def arguments(n: int, steps: int) -> list[Array]:
    return [RANDOM.standard_normal((n, 3), np.float32), RANDOM.random(n, np.float32) / n, steps]


def pull(xp: Library, rsqrt: Program, x: Array, mass: Array) -> Array:
    dx, dy, dz = (x[:, k] - x[:, k, None] for k in range(3))
    r2 = dx * dx + dy * dy + dz * dz + 0.01
    weight = mass * rsqrt(r2 * r2 * r2)
    return xp.stack([(d * weight).sum(1) for d in (dx, dy, dz)], 1)


def numpy(x: Array, mass: Array, steps: int) -> Array:
    v = np.zeros_like(x)
    for _ in range(steps):
        d = x - x[:, None]
        v += 0.01 * np.einsum("ijk,ij->ik", d, mass * ((d**2).sum(2) + 0.01) ** -1.5)
        x += 0.01 * v
    return v


def cupy(cp: Library) -> Program:
    @cp.fuse()
    def weights(mass: Array, *p: Array) -> Array:
        dx, dy, dz = p[0] - p[3], p[1] - p[4], p[2] - p[5]
        r2 = dx * dx + dy * dy + dz * dz + 0.01
        return mass / (r2 * cp.sqrt(r2))

    def solve(x: Array, mass: Array, steps: int) -> Array:
        v, ones = cp.zeros_like(x), cp.ones_like(mass)
        for _ in range(steps):
            p = cp.ascontiguousarray(x.T)
            sums = weights(mass, *p, *p[:, :, None]) @ cp.column_stack([x, ones])
            v += 0.01 * (sums[:, :3] - sums[:, 3:] * x)
            x += 0.01 * v
        return v

    return solve


def torch(torch: Library) -> Program:
    @torch.compile
    def step(x: Array, v: Array, mass: Array) -> tuple[Array, Array]:
        v = v + 0.01 * pull(torch, torch.rsqrt, x, mass)
        return x + 0.01 * v, v

    def solve(x: Array, mass: Array, steps: int) -> Array:
        v = torch.zeros_like(x)
        for _ in range(steps):
            x, v = step(x, v, mass)
        return v

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def solve(x: Array, mass: Array, steps: int) -> Array:
        def step(_: int, state: Array) -> Array:
            x, v = state
            v = v + 0.01 * pull(jnp, jax.lax.rsqrt, x, mass)
            return x + 0.01 * v, v

        return jax.lax.fori_loop(0, steps, step, (x, jnp.zeros_like(x)))[1]

    return solve
