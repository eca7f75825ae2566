"""Jacobi sweeps for Laplace's equation, with fixed edges."""

from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(19, 6), small=(256, 1000), large=(8192, 200))
TOLERANCE = 1e-12


def arguments(n: int, sweeps: int) -> list[Array]:
    return [RANDOM.random((n, n)), sweeps]


def numpy(u: Array, sweeps: int) -> Array:
    for _ in range(sweeps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


def cupy(cp: Library) -> Program:
    @cp.fuse()
    def relax(out: Array, above: Array, below: Array, left: Array, right: Array) -> None:
        out[...] = 0.25 * (above + below + left + right)

    def solve(u: Array, sweeps: int) -> Array:
        new = u.copy()
        for _ in range(sweeps):
            relax(new[1:-1, 1:-1], u[:-2, 1:-1], u[2:, 1:-1], u[1:-1, :-2], u[1:-1, 2:])
            u, new = new, u
        return u

    return solve


def torch(torch: Library) -> Program:
    @torch.compile
    def relax(u: Array) -> Array:
        new = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        u = u.clone()
        u[1:-1, 1:-1] = new
        return u

    def solve(u: Array, sweeps: int) -> Array:
        for _ in range(sweeps):
            u = relax(u)
        return u

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def relax(_: int, u: Array) -> Array:
        new = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        return jnp.where(jnp.pad(jnp.ones(new.shape, bool), 1), jnp.pad(new, 1), u)

    return lambda u, sweeps: jax.lax.fori_loop(0, sweeps, relax, u, unroll=2)
