"""Lloyd's steps of k-means. A centre with no points stays where it is."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(90, 5, 7, 2), small=(2000, 8, 16, 100), large=(2**21, 32, 64, 10))
TOLERANCE = 1e-3


def arguments(n: int, dimensions: int, k: int, steps: int) -> list[Array]:
    sources = 2 * RANDOM.standard_normal((k, dimensions), np.float32)
    points = sources[RANDOM.integers(k, size=n)] + RANDOM.standard_normal(
        (n, dimensions), np.float32
    )
    return [points, sources + RANDOM.standard_normal(sources.shape, np.float32), steps]


def numpy(points: Array, centres: Array, steps: int) -> Array:
    for _ in range(steps):
        labels = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
        for k in np.unique(labels):
            centres[k] = points[labels == k].mean(0)
    return centres


def nearest(points: Array, centres: Array) -> Array:
    return (0.5 * (centres * centres).sum(1) - points @ centres.T).argmin(1)


def cupy(cp: Library) -> Program:
    def solve(points: Array, centres: Array, steps: int) -> Array:
        for _ in range(steps):
            labels = nearest(points, centres)
            sums, counts = cp.zeros_like(centres), cp.zeros_like(centres[:, :1])
            cp.add.at(sums, labels, points)
            cp.add.at(counts, labels, 1)
            centres = cp.where(counts > 0, sums / counts, centres)
        return centres

    return solve


def torch(torch: Library) -> Program:
    @torch.compile
    def step(points: Array, centres: Array) -> Array:
        labels = nearest(points, centres)
        sums = torch.zeros_like(centres).index_add(0, labels, points)
        counts = torch.zeros_like(centres[:, :1]).index_add(
            0, labels, torch.ones_like(points[:, :1])
        )
        return torch.where(counts > 0, sums / counts, centres)

    def solve(points: Array, centres: Array, steps: int) -> Array:
        for _ in range(steps):
            centres = step(points, centres)
        return centres

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def solve(points: Array, centres: Array, steps: int) -> Array:
        def step(_: int, centres: Array) -> Array:
            members = jax.nn.one_hot(nearest(points, centres), len(centres), dtype=points.dtype)
            counts = members.sum(0)[:, None]
            return jnp.where(counts > 0, members.T @ points / counts, centres)

        return jax.lax.fori_loop(0, steps, step, centres)

    return solve
