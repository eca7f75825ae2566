"""Each workload as a user of each library would write it for speed.

An operation takes the inputs and `out`, an array like the first input that it may write to, and
returns its result. With `on_gpu` false each library runs on the host, which only checks the code.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from workloads import PERIOD, Floats

Operation = Callable[..., Any]


@dataclass(frozen=True)
class Library:
    name: str
    upload: Callable[[Floats], Any]
    download: Callable[[Any], Any]
    synchronize: Callable[[], object]
    operations: dict[str, Operation]


def cupy(on_gpu: bool) -> Library:
    xp = import_module("cupy" if on_gpu else "numpy")

    def pulses(t: Any, noise: Any) -> Any:
        return xp.maximum(xp.sin(t / np.float32(PERIOD)) - 0.3, 0) * 100 + noise

    def transpose(a: Any, out: Any) -> Any:
        xp.copyto(out, a.T)
        return out

    fused = xp.fuse(pulses) if on_gpu else pulses
    return Library(
        f"{'CuPy' if on_gpu else 'NumPy'} {xp.__version__}",
        xp.asarray,
        xp.asnumpy if on_gpu else xp.asarray,
        xp.cuda.Device().synchronize if on_gpu else lambda: None,
        {
            "add": xp.add,
            "sqrt": xp.sqrt,
            "pulses": lambda t, noise, out: fused(t, noise),
            "transpose": transpose,
            "add_row": xp.add,
            "dot": lambda x, y, out: xp.dot(x, y),
            "sum": lambda x, out: xp.sum(x),
            "sort": lambda x, out: xp.sort(x),
            "cumsum": xp.cumsum,
        },
    )


def pytorch(on_gpu: bool) -> Library:
    torch = import_module("torch")

    def pulses(t: Any, noise: Any, out: Any) -> Any:
        return torch.add(noise, (t / PERIOD).sin_().sub_(0.3).relu_(), alpha=100, out=out)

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
        {name: getattr(kernels, name) for name in ("add", "sqrt", "pulses", "add_row")},
    )


LIBRARIES = (numba, cupy, pytorch)
