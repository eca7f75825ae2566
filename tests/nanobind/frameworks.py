"""The real libraries that are installed and suit the back end, behind one interface."""

import os
import sys
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

ON_GPU = os.environ["DEVARRAY_BACK_END"] == "gpu"
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@dataclass
class Library:
    name: str
    module: Any

    @classmethod
    def load(cls, name: str) -> "Library":
        return cls(name, import_module("jax.numpy" if name == "jax" else name))

    def upload(self, array: Any) -> Any:
        if self.name == "torch":
            return self.module.tensor(array, device="cuda" if ON_GPU else "cpu")
        return self.module.array(array)


WANTED = ["torch", "cupy", "jax"] if ON_GPU else ["numpy", "torch", "jax"]
LIBRARIES = [Library.load(name) for name in WANTED if find_spec(name)]
if not LIBRARIES or not find_spec("numpy"):
    print(f"skipped: this Python needs NumPy, and one of {', '.join(WANTED)}")
    sys.exit(77)
print("testing with", ", ".join(library.name for library in LIBRARIES))
np = import_module("numpy")


def random(*shape: int) -> Any:
    return np.random.default_rng(shape).random(shape, np.float32)


def assert_close(tensor: Any, expected: Any) -> None:
    found = np.array(tensor.tolist()).reshape(tuple(tensor.shape))
    assert found.shape == np.shape(expected), (found.shape, np.shape(expected))
    np.testing.assert_allclose(found, expected, rtol=1e-5, equal_nan=False)
