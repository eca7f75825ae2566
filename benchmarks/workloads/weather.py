"""A weather model's horizontal diffusion: fourth order, with limited fluxes, on each level."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(3, 13), small=(16, 68), large=(64, 1028))
TOLERANCE = 1e-12


def arguments(levels: int, n: int) -> list[Array]:
    return [RANDOM.normal(size=(levels, n, n)), 0.02 * RANDOM.random((levels, n, n))]


def cross(a: Array) -> list[Array]:
    return [a[:, 1:-1, 1:-1], a[:, :-2, 1:-1], a[:, 2:, 1:-1], a[:, 1:-1, :-2], a[:, 1:-1, 2:]]


def laplacian(here: Array, a: Array, b: Array, c: Array, d: Array) -> Array:
    return 4 * here - (a + b + c + d)


def update(xp: Library, rate: Array, *cells: Array) -> Array:
    u, lap = cells[:5], cells[5:]
    flux = [lap[k] - lap[0] for k in range(1, 5)]
    a, b, c, d = (xp.where(f * (u[k + 1] - u[0]) > 0, 0, f) for k, f in enumerate(flux))
    return u[0] - rate * (a + b + c + d)


def diffuse(xp: Library, u: Array, rate: Array) -> Array:
    lap = laplacian(*cross(u))
    return update(xp, rate[:, 2:-2, 2:-2], *cross(u[:, 1:-1, 1:-1]), *cross(lap))


def numpy(u: Array, rate: Array) -> Array:
    lap = 4 * u - sum(np.roll(u, shift, axis) for shift in (1, -1) for axis in (1, 2))
    new = u.copy()
    for axis in 1, 2:
        flux = np.roll(lap, -1, axis) - lap
        flux[flux * (np.roll(u, -1, axis) - u) > 0] = 0
        new -= rate * (flux - np.roll(flux, 1, axis))
    return new[:, 2:-2, 2:-2]


def cupy(cp: Library) -> Program:
    first = cp.fuse()(laplacian)

    @cp.fuse()
    def second(*arrays: Array) -> Array:
        return update(cp, *arrays)

    return lambda u, rate: second(
        rate[:, 2:-2, 2:-2], *cross(u[:, 1:-1, 1:-1]), *cross(first(*cross(u)))
    )


def torch(torch: Library) -> Program:
    solve: Program = torch.compile(lambda u, rate: diffuse(torch, u, rate))
    return solve


def jax(jax: Library, jnp: Library) -> Program:
    return lambda u, rate: diffuse(jnp, u, rate)
