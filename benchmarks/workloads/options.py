"""Monte Carlo prices of Asian calls on a stock that starts at 1, for a year at 5% and 20%."""

import functools
import math

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(20_000, 3), small=(2**15, 256), large=(2**25, 64))
TOLERANCE = 0.04  # Each side has its own random numbers: this is about five standard errors.


def arguments(paths: int, steps: int) -> list[Array]:
    return [RANDOM.uniform([0.85, 0.95, 1.05], [0.86, 0.96, 1.06]).astype(np.float32), paths, steps]


def numpy(strikes: Array, paths: int, steps: int) -> Array:
    walks = np.cumsum(RANDOM.normal(0.03 / steps, 0.2 / steps**0.5, (paths, steps)), 1)
    payoffs = np.maximum(np.exp(walks).mean(1) - strikes[:, None], 0)
    return (np.exp(-0.05) * payoffs.mean(1)).astype(np.float32)


def advance(xp: Library, dt: float, price: Array, average: Array, z: Array) -> Array:
    price = price * xp.exp(0.03 * dt + 0.2 * dt**0.5 * z)
    return price, average + dt * price


def value(strikes: Array, average: Array) -> Array:
    return math.exp(-0.05) * (average - strikes[:, None]).clip(0).mean(1)


def cupy(cp: Library) -> Program:
    random = cp.random.default_rng(1)

    @functools.cache
    def fused(dt: float) -> Array:
        def step(*arrays: Array) -> Array:
            return advance(cp, dt, *arrays)

        return cp.fuse()(step)

    def solve(strikes: Array, paths: int, steps: int) -> Array:
        price, average = cp.ones(paths, cp.float32), cp.zeros(paths, cp.float32)
        for _ in range(steps):
            z = random.standard_normal(paths, cp.float32)
            price, average = fused(1 / steps)(price, average, z)
        return value(strikes, average)

    return solve


def torch(torch: Library) -> Program:
    step = torch.compile(lambda dt, s, mean: advance(torch, dt, s, mean, torch.randn_like(s)))
    finish = torch.compile(value)

    def solve(strikes: Array, paths: int, steps: int) -> Array:
        price, average = strikes.new_ones(paths), strikes.new_zeros(paths)
        for _ in range(steps):
            price, average = step(1 / steps, price, average)
        return finish(strikes, average)

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def solve(strikes: Array, paths: int, steps: int) -> Array:
        def step(k: int, state: tuple[Array, Array]) -> Array:
            z = jax.random.normal(jax.random.fold_in(jax.random.key(1), k), (paths,), jnp.float32)
            return advance(jnp, 1 / steps, *state, z)

        start = jnp.ones(paths, jnp.float32), jnp.zeros(paths, jnp.float32)
        return value(strikes, jax.lax.fori_loop(0, steps, step, start)[1])

    return solve
