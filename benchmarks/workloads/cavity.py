"""Flow in a cavity whose first row slides, with Jacobi sweeps for pressure. Cells are 1 wide."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(13, 3, 4), small=(64, 50, 50), large=(4096, 5, 50))
TOLERANCE = 1e-10


DT = 0.1


def arguments(n: int, steps: int, sweeps: int) -> list[Array]:
    u = np.pad(0.01 * RANDOM.normal(size=(n - 2, n - 2)), 1)
    u[0] = 1
    return [u, steps, sweeps]


def cross(a: Array) -> list[Array]:
    return [a[1:-1, 1:-1], a[:-2, 1:-1], a[2:, 1:-1], a[1:-1, :-2], a[1:-1, 2:]]


def slopes(a: Array) -> tuple[Array, Array]:
    return 0.5 * (a[4] - a[3]), 0.5 * (a[2] - a[1])


def source(*cells: Array) -> Array:
    (ux, uy), (vx, vy) = slopes(cells[:5]), slopes(cells[5:])
    return (ux + vy) / DT - ux * ux - 2 * uy * vx - vy * vy


def relaxed(b: Array, *p: Array) -> Array:
    return 0.25 * (p[1] + p[2] + p[3] + p[4] - b)


def changes(*cells: Array) -> tuple[Array, Array]:
    u, v, (px, py) = cells[:5], cells[5:10], slopes(cells[10:])

    def change(a: Array, slope: Array) -> Array:
        ax, ay = slopes(a)
        return DT * (a[1] + a[2] + a[3] + a[4] - 4 * a[0] - u[0] * ax - v[0] * ay - slope)

    return change(u, px), change(v, py)


def numpy(u: Array, steps: int, sweeps: int) -> Array:
    def around(a: Array) -> Array:
        a = np.pad(a, 1, "edge")
        return a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]

    v, p, inside = 0 * u, 0 * u, np.pad(np.ones_like(u[2:, 2:]), 1)
    for _ in range(steps):
        (uy, ux), (vy, vx) = np.gradient(u), np.gradient(v)
        b = inside * ((ux + vy) / DT - ux**2 - 2 * uy * vx - vy**2)
        for _ in range(sweeps):
            p = (around(p) - b) / 4
        py, px = np.gradient(p)
        u, v = (
            u + inside * DT * (around(u) - 4 * u - u * ux - v * uy - px),
            v + inside * DT * (around(v) - 4 * v - u * vx - v * vy - py),
        )
    return v


def cupy(cp: Library) -> Program:
    fused_source, fused_changes = cp.fuse()(source), cp.fuse()(changes)

    @cp.fuse()
    def relax(out: Array, *cells: Array) -> None:
        out[...] = relaxed(*cells)

    def solve(u: Array, steps: int, sweeps: int) -> Array:
        v, p = cp.zeros_like(u), cp.pad(cp.zeros_like(u), 1)
        new = p.copy()
        for _ in range(steps):
            b = cp.pad(fused_source(*cross(u), *cross(v)), 1)
            for _ in range(sweeps):
                relax(new[1:-1, 1:-1], b, *cross(p))
                p, new = new, p
                n = len(u)
                p[:: n + 1], p[:, :: n + 1] = p[1 :: n - 1], p[:, 1 :: n - 1]
            du, dv = fused_changes(*cross(u), *cross(v), *cross(p[1:-1, 1:-1]))
            u[1:-1, 1:-1] += du
            v[1:-1, 1:-1] += dv
        return v

    return solve


def torch(torch: Library) -> Program:
    pad = torch.nn.functional.pad

    @torch.compile
    def divergence(u: Array, v: Array) -> Array:
        return pad(source(*cross(u), *cross(v)), [1] * 4)

    @torch.compile
    def relax(p: Array, b: Array) -> Array:
        return relaxed(b, *cross(pad(p[None], [1] * 4, "replicate")[0]))

    @torch.compile
    def advance(u: Array, v: Array, p: Array) -> tuple[Array, Array]:
        du, dv = changes(*cross(u), *cross(v), *cross(p))
        return u + pad(du, [1] * 4), v + pad(dv, [1] * 4)

    def solve(u: Array, steps: int, sweeps: int) -> Array:
        v, p = torch.zeros_like(u), torch.zeros_like(u)
        for _ in range(steps):
            b = divergence(u, v)
            for _ in range(sweeps):
                p = relax(p, b)
            u, v = advance(u, v, p)
        return v

    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def solve(u: Array, steps: int, sweeps: int) -> Array:
        def step(_: int, state: Array) -> Array:
            u, v, p = state
            b = jnp.pad(source(*cross(u), *cross(v)), 1)
            p = jax.lax.fori_loop(
                0, sweeps, lambda _, p: relaxed(b, *cross(jnp.pad(p, 1, "edge"))), p, unroll=2
            )
            du, dv = changes(*cross(u), *cross(v), *cross(p))
            return u + jnp.pad(du, 1), v + jnp.pad(dv, 1), p

        return jax.lax.fori_loop(0, steps, step, (u, jnp.zeros_like(u), jnp.zeros_like(u)))[1]

    return solve
