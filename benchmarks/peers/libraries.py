"""Each workload as a user of each library would write it for speed.

An operation takes the inputs and `out`, an array like the first input, and returns its result. It
may write to either. With `on_gpu` false each library runs on the host, which only checks the code.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from workloads import ALPHA, PERIOD, Array, Operation


@dataclass(frozen=True)
class Library:
    name: str
    upload: Callable[[Array], Any]
    download: Callable[[Any], Any]
    synchronize: Callable[[], object]
    operations: dict[str, Operation]


def diffuse(plate: Any, steps: int, step: Operation) -> Any:
    """`plate` has a border of zeros. `step` updates its inside from the four neighbours."""
    plate[-1] = 1
    inside = plate[1:-1, 1:-1]
    neighbours = plate[:-2, 1:-1], plate[2:, 1:-1], plate[1:-1, :-2], plate[1:-1, 2:]
    for _ in range(steps):
        step(inside, *neighbours)
    return inside


def cupy(on_gpu: bool) -> Library:
    xp = import_module("cupy" if on_gpu else "numpy")

    def fused(function: Operation) -> Operation:
        return xp.fuse(function) if on_gpu else function

    @fused
    def pulses(t: Any, noise: Any) -> Any:
        return xp.maximum(xp.sin(t / np.float32(PERIOD)) - 0.3, 0) * 100 + noise

    @fused
    def relaxed(d: Any, column: Any, row: Any) -> Any:
        return xp.minimum(d, column + row)

    @fused
    def warmed(u: Any, above: Any, below: Any, left: Any, right: Any) -> Any:
        return u + ALPHA * (above + below + left + right - 4 * u)

    def floyd_warshall(d: Any, out: Any) -> Any:
        for k in range(len(d)):
            d = relaxed(d, d[:, k, None], d[k])
        return d

    def heat(u: Any, steps: int, out: Any) -> Any:
        return diffuse(xp.pad(u, 1), steps, lambda u, *near: xp.copyto(u, warmed(u, *near)))

    def transpose(a: Any, out: Any) -> Any:
        xp.copyto(out, a.T)
        return out

    return Library(
        f"{'CuPy' if on_gpu else 'NumPy'} {xp.__version__}",
        xp.asarray,
        xp.asnumpy if on_gpu else xp.asarray,
        xp.cuda.Device().synchronize if on_gpu else lambda: None,
        {
            "add": xp.add,
            "sqrt": xp.sqrt,
            "pulses": lambda t, noise, out: pulses(t, noise),
            "transpose": transpose,
            "add_row": xp.add,
            "dot": lambda x, y, out: xp.dot(x, y),
            "sum": lambda x, out: xp.sum(x),
            "sort": lambda x, out: xp.sort(x),
            "cumsum": xp.cumsum,
            "floyd_warshall": floyd_warshall,
            "heat": heat,
            "matmul": lambda a, b, out: a @ b,
        },
    )


def pytorch(on_gpu: bool) -> Library:
    torch = import_module("torch")

    def pulses(t: Any, noise: Any, out: Any) -> Any:
        return torch.add(noise, (t / PERIOD).sin_().sub_(0.3).relu_(), alpha=100, out=out)

    def floyd_warshall(d: Any, out: Any) -> Any:
        for k in range(len(d)):
            torch.minimum(d, torch.add(d[:, k, None], d[k], out=out), out=d)
        return d

    def heat(u: Any, steps: int, out: Any) -> Any:
        def step(u: Any, above: Any, below: Any, left: Any, right: Any) -> None:
            torch.add(above, below, out=out).add_(left).add_(right)
            u.mul_(1 - 4 * ALPHA).add_(out, alpha=ALPHA)

        return diffuse(torch.nn.functional.pad(u, (1, 1, 1, 1)), steps, step)

    return Library(
        f"PyTorch {torch.__version__}, eager",
        lambda array: torch.tensor(array, device="cuda" if on_gpu else "cpu"),
        lambda tensor: tensor.cpu().numpy(),
        torch.cuda.synchronize if on_gpu else lambda: None,
        {
            "add": torch.add,
            "sqrt": torch.sqrt,
            "pulses": pulses,
            "transpose": lambda a, out: out.copy_(a.T),
            "add_row": torch.add,
            "dot": lambda x, y, out: torch.dot(x, y),
            "sum": lambda x, out: torch.sum(x),
            "sort": lambda x, out: torch.sort(x).values,
            "cumsum": lambda x, out: torch.cumsum(x, 0, out=out),
            "floyd_warshall": floyd_warshall,
            "heat": heat,
            "matmul": lambda a, b, out: a @ b,
        },
    )


def numba(on_gpu: bool) -> Library:
    if not on_gpu:
        os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    vars(np).setdefault("row_stack", np.vstack)  # Numba-CUDA needs it, and NumPy has dropped it.
    kernels = import_module("numba_kernels")
    return Library(
        f"Numba {import_module('numba').__version__}",
        kernels.cuda.to_device,
        lambda array: array.copy_to_host(),
        kernels.cuda.synchronize,
        kernels.OPERATIONS,
    )


LIBRARIES = (numba, cupy, pytorch)
