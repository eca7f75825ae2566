"""Escape times of the Mandelbrot set, by a masked step of the whole plane at a time."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(23, 12), small=(256, 200), large=(4096, 100))
TOLERANCE = 1e-2  # Rounding moves a few points on the edge of the set.


def arguments(n: int, steps: int) -> list[Array]:
    return [np.sort(RANDOM.uniform(-2, 0.6, n)), np.sort(RANDOM.uniform(-1.2, 1.2, n)), steps]


def numpy(re: Array, im: Array, steps: int) -> Array:
    c = re + 1j * im[:, None]
    z, times = np.zeros_like(c), np.zeros(c.shape, np.int32)
    for _ in range(steps):
        inside = abs(z) <= 2
        z[inside] = z[inside] ** 2 + c[inside]
        times += inside
    return times


def advance(xp: Library, x: Array, y: Array, n: Array, cx: Array, cy: Array) -> Array:
    inside = x * x + y * y <= 4
    return xp.where(inside, x * x - y * y + cx, x), xp.where(inside, 2 * x * y + cy, y), n + inside


def cupy(cp: Library) -> Program:
    @cp.fuse()
    def step(*arrays: Array) -> Array:
        return advance(cp, *arrays)

    def solve(re: Array, im: Array, steps: int) -> Array:
        x = y = cp.zeros((len(im), len(re)))
        n = cp.zeros(x.shape, cp.int32)
        for _ in range(steps):
            x, y, n = step(x, y, n, re, im[:, None])
        return n

    return solve


def torch(torch: Library) -> Program:
    step = torch.compile(advance)

    def solve(re: Array, im: Array, steps: int) -> Array:
        x, y = re.new_zeros((len(im), len(re))), re.new_zeros((len(im), len(re)))
        n = torch.zeros_like(x, dtype=torch.int32)
        for _ in range(steps):
            x, y, n = step(torch, x, y, n, re, im[:, None])
        return n

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def solve(re: Array, im: Array, steps: int) -> Array:
        def step(_: int, state: tuple[Array, Array, Array]) -> Array:
            return advance(jnp, *state, re, im[:, None])

        x = jnp.zeros((len(im), len(re)))
        return jax.lax.fori_loop(0, steps, step, (x, x, x.astype(jnp.int32)))[2]

    return solve
