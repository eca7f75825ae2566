"""Blurs a PyTorch tensor or a CuPy array with a devarray kernel, with no copy in or out.

Built for the simulator, it takes a NumPy array or a PyTorch tensor on the CPU.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, Protocol, TypeVar, cast

import _blur  # type: ignore[import-not-found]

HOST_MEMORY = (1, 3)  # DLPack's device types for ordinary and pinned memory.
DEFAULT_STREAM = 1  # CUDA's legacy stream. DLPack doesn't allow 0 for it.


class Tensor(Protocol):
    def __dlpack__(self, *args: Any, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


AnyTensor = TypeVar("AnyTensor", bound=Tensor)


@dataclass
class Result:
    """What from_dlpack takes. The capsule is ready on the caller's stream already."""

    capsule: object
    device: tuple[int, int]

    def __dlpack__(self, **_: object) -> object:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device


def library_of(image: Tensor) -> ModuleType:
    for kind in type(image).__mro__:
        name = kind.__module__.partition(".")[0]
        if name in ("torch", "cupy", "numpy"):
            return import_module(name)
    raise TypeError(f"blur takes a tensor of PyTorch, CuPy or NumPy, not {type(image).__name__}")


@contextmanager
def stream_on(library: ModuleType, device: int) -> Iterator[int]:
    """Selects the device, as an export needs, and gives the caller's stream on it."""
    if library.__name__ == "torch":
        with library.cuda.device(device):
            yield library.cuda.current_stream().cuda_stream or DEFAULT_STREAM
    else:
        with library.cuda.Device(device):
            yield library.cuda.get_current_stream().ptr or DEFAULT_STREAM


def blur(image: AnyTensor) -> AnyTensor:
    """The 3 x 3 mean of a float32 matrix of any strides, as a tensor of the same library."""
    library = library_of(image)
    place, device = image.__dlpack_device__()
    with nullcontext() if place in HOST_MEMORY else stream_on(library, device) as stream:
        try:
            capsule = image.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # The library is older than DLPack 1.0.
            capsule = image.__dlpack__(stream=stream)
        blurred = _blur.blur(capsule, device, stream or DEFAULT_STREAM)
        return cast(AnyTensor, library.from_dlpack(Result(blurred, (place, device))))
