"""Runs the Python example against each real library that is installed and suits the back end.

usage: python.py FOLDER_OF_THE_EXTENSION gpu|simulator
"""

import ctypes
import gc
import sys
import unittest
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# In place of this folder, whose numpy/ would pass for NumPy where that is missing.
sys.path[:1] = [sys.argv.pop(1), str(Path(__file__).parent.parent / "examples" / "python")]
ON_GPU = sys.argv.pop(1) == "gpu"
WANTED = ["torch", "cupy"] if ON_GPU else ["numpy", "torch"]
LIBRARIES = [import_module(name) for name in WANTED if find_spec(name)]
LIBRARIES = [library for library in LIBRARIES if not ON_GPU or library.cuda.is_available()]
if not LIBRARIES or not find_spec("numpy"):
    print(f"skipped: this Python needs NumPy, and {' or '.join(WANTED)}")
    sys.exit(77)
print("testing with", ", ".join(library.__name__ for library in LIBRARIES))

np = import_module("numpy")
blur = import_module("blur").blur
extension = import_module("_blur")


def upload(library: Any, array: Any) -> Any:
    if library.__name__ == "torch":
        return library.tensor(array, device="cuda" if ON_GPU else "cpu")
    return library.array(array)


def download(tensor: Any) -> Any:
    return np.array(tensor.tolist()).reshape(tuple(tensor.shape))


def random_image(rows: int, cols: int) -> Any:
    return np.random.default_rng(rows).random((rows, cols), np.float32)


def assert_blurred(found: Any, image: Any) -> None:
    expected = np.empty(image.shape)
    for i, j in np.ndindex(*image.shape):
        expected[i, j] = image[max(i - 1, 0) : i + 2, max(j - 1, 0) : j + 2].mean(dtype=float)
    np.testing.assert_allclose(download(found), expected, rtol=1e-5, equal_nan=False)


class Blur(unittest.TestCase):
    def test_any_strides(self) -> None:
        image = random_image(13, 37)
        views: list[Callable[[Any], Any]] = [
            lambda a: a,
            lambda a: a.T,
            lambda a: a[1::2, 3:30:5],
            lambda a: a[4:5, 6:7],
            lambda a: a[:0],
        ]
        for library in LIBRARIES:
            # PyTorch has no negative strides.
            backwards = [] if library.__name__ == "torch" else [lambda a: a[::-1, ::-3]]
            for number, view in enumerate(views + backwards):
                with self.subTest(library=library.__name__, view=number):
                    tensor = view(upload(library, image))
                    found = blur(tensor)
                    self.assertIs(type(found), type(tensor))
                    assert_blurred(found, view(image))

    def test_either_side_drops_first(self) -> None:
        image = random_image(9, 11)
        for library in LIBRARIES:
            tensor = upload(library, image)
            references = sys.getrefcount(tensor)
            blur(tensor)
            self.assertEqual(sys.getrefcount(tensor), references)
            np.testing.assert_array_equal(download(tensor), image)

            found = blur(tensor)
            del tensor
            gc.collect()
            for _ in range(5):  # Would reuse memory that was freed too soon.
                blur(upload(library, 0 * image))
            assert_blurred(found, image)

    def test_unversioned_capsules(self) -> None:
        image = random_image(5, 4)
        for library in LIBRARIES:
            tensor = upload(library, image)
            capsule = tensor.__dlpack__()
            result = import_module("blur").Result(
                extension.blur(capsule, 0, 1), tensor.__dlpack_device__()
            )
            assert_blurred(library.from_dlpack(result), image)
            with self.assertRaisesRegex(TypeError, "hasn't been used"):
                extension.blur(capsule, 0, 1)
            extension.blur(tensor.__dlpack__(), 0, 1)  # A result that nothing takes frees itself.

    @unittest.skipUnless(ON_GPU, "the simulator's tensors have no streams")
    def test_the_callers_stream(self) -> None:
        image = random_image(17, 19)
        for library in 2 * LIBRARIES:  # The first time, loading kernels lets the backlog drain.
            if library.__name__ == "torch":
                scope = library.cuda.stream(library.cuda.Stream())
            else:
                scope = library.cuda.Stream(non_blocking=True)
            with scope:
                tensor = upload(library, image)
                busy = upload(library, np.zeros(1 << 26, np.float32))
                for _ in range(100):
                    busy += 1
                tensor += busy[0]
                assert_blurred(blur(tensor) * 1, image + np.float32(100))

    @unittest.skipIf(ON_GPU, "it is about the simulator")
    def test_a_real_runtime_cannot_replace_the_simulator(self) -> None:
        module = ctypes.CDLL(extension.__file__)
        self.assertTrue(hasattr(module, "PyInit__blur"))
        for name in ["cudaGetDevice", "cudaFreeAsync", "cudaStreamSynchronize"]:
            self.assertFalse(hasattr(module, name), name)

    def test_refusals(self) -> None:
        for library in LIBRARIES:
            for dtype in ["float64", "float16", "int32", "uint8", "bool", "complex64"]:
                with self.assertRaisesRegex(RuntimeError, f"holds {dtype}, not float32"):
                    blur(upload(library, np.zeros((2, 2), dtype)))
            with self.assertRaisesRegex(RuntimeError, r"shape \(5,\) has rank 1, not 2"):
                blur(upload(library, np.zeros(5, np.float32)))
        with self.assertRaisesRegex(TypeError, "not list"):
            blur([[1.0]])
        if ON_GPU:
            with self.assertRaisesRegex(RuntimeError, "in host memory"):
                blur(random_image(2, 2))


if __name__ == "__main__":
    unittest.main()
