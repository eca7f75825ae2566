"""Shallow water on a staggered grid that wraps."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(17, 5), small=(256, 500), large=(8192, 100))
TOLERANCE = 1e-4


def arguments(n: int, steps: int) -> list[Array]:
    return [RANDOM.standard_normal((n, n), np.float32), steps]


def flow(xp: Library, h: Array, u: Array, v: Array) -> tuple[Array, Array, Array]:
    h = h - 0.1 * (u - xp.roll(u, 1, 1) + v - xp.roll(v, 1, 0))
    return h, u - 0.98 * (xp.roll(h, -1, 1) - h), v - 0.98 * (xp.roll(h, -1, 0) - h)


def numpy(h: Array, steps: int) -> Array:
    u = v = np.zeros_like(h)
    for _ in range(steps):
        h, u, v = flow(np, h, u, v)
    return h


def cupy(cp: Library) -> Program:
    @cp.fuse()
    def drain(h: Array, u: Array, left: Array, v: Array, above: Array) -> None:
        h -= 0.1 * (u - left + v - above)

    @cp.fuse()
    def push(u: Array, v: Array, h: Array, right: Array, below: Array) -> None:
        u -= 0.98 * (right - h)
        v -= 0.98 * (below - h)

    def solve(h: Array, steps: int) -> Array:
        h, c = cp.pad(h, 1), np.s_[1:-1, 1:-1]
        u, v = cp.zeros_like(h), cp.zeros_like(h)
        for _ in range(steps):
            drain(h[c], u[c], u[1:-1, :-2], v[c], v[:-2, 1:-1])
            h[-1], h[:, -1] = h[1], h[:, 1]
            push(u[c], v[c], h[c], h[1:-1, 2:], h[2:, 1:-1])
            u[:, 0], v[0] = u[:, -2], v[-2]
        return h[c]

    return solve


def torch(torch: Library) -> Program:
    step = torch.compile(flow)

    def solve(h: Array, steps: int) -> Array:
        u, v = torch.zeros_like(h), torch.zeros_like(h)
        for _ in range(steps):
            h, u, v = step(torch, h, u, v)
        return h

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def solve(h: Array, steps: int) -> Array:
        start = h, jnp.zeros_like(h), jnp.zeros_like(h)
        return jax.lax.fori_loop(0, steps, lambda _, s: flow(jnp, *s), start, unroll=2)[0]

    return solve
