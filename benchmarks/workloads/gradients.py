"""A fixed number of conjugate-gradient steps on Poisson's equation, with zeros past the edges."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(15, 6), small=(128, 100), large=(4096, 100))
TOLERANCE = 1e-8


def arguments(n: int, steps: int) -> list[Array]:
    return [RANDOM.normal(size=(n, n)), steps]


def cross(a: Array) -> list[Array]:
    return [a[1:-1, 1:-1], a[:-2, 1:-1], a[2:, 1:-1], a[1:-1, :-2], a[1:-1, 2:]]


def laplacian(here: Array, a: Array, b: Array, c: Array, d: Array) -> Array:
    return 4 * here - (a + b + c + d)


def advance(pad: Program, x: Array, r: Array, p: Array, residual: Array) -> Array:
    q = laplacian(*cross(pad(p)))
    alpha = residual / (p * q).sum()
    r = r - alpha * q
    after = (r * r).sum()
    return x + alpha * p, r, r + after / residual * p, after


def numpy(r: Array, steps: int) -> Array:
    state = 0 * r, r, r, np.vdot(r, r)
    for _ in range(steps):
        state = advance(lambda p: np.pad(p, 1), *state)
    return state[0]


def cupy(cp: Library) -> Program:
    @cp.fuse()
    def apply(q: Array, *cells: Array) -> None:
        q[...] = laplacian(*cells)

    @cp.fuse()
    def descend(x: Array, r: Array, p: Array, q: Array, alpha: Array) -> None:
        x += alpha * p
        r -= alpha * q

    @cp.fuse()
    def turn(p: Array, r: Array, beta: Array) -> None:
        p[...] = r + beta * p

    def solve(r: Array, steps: int) -> Array:
        r = cp.pad(r, 1)
        x, q, p, residual = cp.zeros_like(r), cp.zeros_like(r), r.copy(), cp.vdot(r, r)
        for _ in range(steps):
            apply(q[1:-1, 1:-1], *cross(p))
            descend(x, r, p, q, residual / cp.vdot(p, q))
            before, residual = residual, cp.vdot(r, r)
            turn(p, r, residual / before)
        return x[1:-1, 1:-1]

    return solve


def torch(torch: Library) -> Program:
    step = torch.compile(lambda *s: advance(lambda p: torch.nn.functional.pad(p, [1] * 4), *s))

    def solve(r: Array, steps: int) -> Array:
        state = torch.zeros_like(r), r, r.clone(), (r * r).sum()
        for _ in range(steps):
            state = step(*state)
        return state[0]

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def solve(r: Array, steps: int) -> Array:
        def step(_: int, state: Array) -> Array:
            return advance(lambda p: jnp.pad(p, 1), *state)

        return jax.lax.fori_loop(0, steps, step, (jnp.zeros_like(r), r, r, jnp.vdot(r, r)))[0]

    return solve
