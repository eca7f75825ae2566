"""Semi-implicit spectral steps of the Cahn-Hilliard equation. `k2` has the squared wavenumbers."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(18, 3), small=(128, 100), large=(8192, 10))
TOLERANCE = 1e-3


def arguments(n: int, steps: int) -> list[Array]:
    k2 = (2 * np.pi) ** 2 * (np.fft.fftfreq(n)[:, None] ** 2 + np.fft.rfftfreq(n) ** 2)
    return [RANDOM.random((n, n), np.float32) - 0.5, k2.astype(np.float32), steps]


def potential(u: Array) -> Array:
    return u * u * u - u


def update(spectrum: Array, force: Array, k2: Array) -> Array:
    return (spectrum - 0.1 * k2 * force) / (1 + 0.1 * k2 * k2)


def numpy(u: Array, k2: Array, steps: int) -> Array:
    for _ in range(steps):
        spectrum = np.fft.rfft2(u) - 0.1 * k2 * np.fft.rfft2(u**3 - u)
        u = np.fft.irfft2(spectrum / (1 + 0.1 * k2**2)).astype(np.float32)
    return u


def cupy(cp: Library) -> Program:
    first, second = cp.fuse()(potential), cp.fuse()(update)

    def solve(u: Array, k2: Array, steps: int) -> Array:
        spectrum = cp.fft.rfft2(u)
        for _ in range(steps):
            spectrum = second(spectrum, cp.fft.rfft2(first(u)), k2)
            u = cp.fft.irfft2(spectrum)
        return u

    return solve


def torch(torch: Library) -> Program:
    first, second = torch.compile(potential), torch.compile(update)

    def solve(u: Array, k2: Array, steps: int) -> Array:
        # The compiler fuses nothing on complex numbers, so it is given pairs of reals.
        pairs = torch.view_as_real(torch.fft.rfft2(u))
        for _ in range(steps):
            pairs = second(pairs, torch.view_as_real(torch.fft.rfft2(first(u))), k2[..., None])
            u = torch.fft.irfft2(torch.view_as_complex(pairs))
        return u

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def solve(u: Array, k2: Array, steps: int) -> Array:
        def step(_: int, state: Array) -> Array:
            spectrum = update(state[1], jnp.fft.rfft2(potential(state[0])), k2)
            return jnp.fft.irfft2(spectrum), spectrum

        return jax.lax.fori_loop(0, steps, step, (u, jnp.fft.rfft2(u)))[0]

    return solve
