"""Explicit steps of the heat equation in a cube whose faces are held at 0."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(9, 5), small=(48, 1000), large=(512, 100))
TOLERANCE = 1e-5


def arguments(n: int, steps: int) -> list[Array]:
    return [RANDOM.random((n, n, n), np.float32), steps]


def neighbours(p: Array) -> list[Array]:
    c = slice(1, -1)
    return [p[:-2, c, c], p[2:, c, c], p[c, :-2, c], p[c, 2:, c], p[c, c, :-2], p[c, c, 2:]]


def numpy(u: Array, steps: int) -> Array:
    for _ in range(steps):
        u = 0.4 * u + 0.1 * sum(neighbours(np.pad(u, 1)))
    return u


def cupy(cp: Library) -> Program:
    @cp.fuse()
    def diffuse(out: Array, u: Array, first: Array, *rest: Array) -> None:
        out[...] = 0.4 * u + 0.1 * sum(rest, first)

    def solve(u: Array, steps: int) -> Array:
        inside = np.s_[1:-1, 1:-1, 1:-1]
        u = cp.pad(u, 1)
        new = cp.zeros_like(u)
        for _ in range(steps):
            diffuse(new[inside], u[inside], *neighbours(u))
            u, new = new, u
        return u[inside]

    return solve


def torch(torch: Library) -> Program:
    @torch.compile
    def diffuse(u: Array) -> Array:
        return 0.4 * u + 0.1 * sum(neighbours(torch.nn.functional.pad(u, [1] * 6)))

    def solve(u: Array, steps: int) -> Array:
        for _ in range(steps):
            u = diffuse(u)
        return u

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def diffuse(_: int, u: Array) -> Array:
        return 0.4 * u + 0.1 * sum(neighbours(jnp.pad(u, 1)))

    return lambda u, steps: jax.lax.fori_loop(0, steps, diffuse, u, unroll=2)
