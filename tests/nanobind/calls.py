"""Calls the functions of bindings.cu, whose folder must be in PYTHONPATH."""

import gc
import sys
import unittest
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest import mock

from frameworks import LIBRARIES, ON_GPU, assert_close, np, random

bindings = import_module("bindings")
MUTABLE = [library for library in LIBRARIES if library.name != "jax"]


class Tensors(unittest.TestCase):
    def test_results_are_of_the_callers_library(self) -> None:
        a, b = random(37), random(74)
        for library in LIBRARIES:
            first = library.upload(a)
            found = bindings.hypotenuse(first, library.upload(b)[::2])
            self.assertIs(type(found), type(first))
            assert_close(found, np.hypot(a, b[::2]))
            head, tail = bindings.halves(first)
            assert_close(head, a[:2])
            assert_close(tail, a[2:])
            assert_close(library.module.from_dlpack(bindings.count(5)), np.arange(5))
            assert_close(bindings.hypotenuse(first[:0], first[:0]), a[:0])

    def test_nothing_is_copied(self) -> None:
        for library in MUTABLE:
            expected = random(9, 7)
            matrix = library.upload(expected)
            bindings.add(bindings.same(matrix.T[1::2])[2], 10)
            expected.T[1::2][2] += 10
            assert_close(matrix, expected)

    def test_either_side_drops_first(self) -> None:
        before = bindings.pool_used()
        for library in MUTABLE:
            tensor = library.upload(random(5, 3))
            references = sys.getrefcount(tensor)
            bindings.same(tensor)
            self.assertEqual(sys.getrefcount(tensor), references)
            view = bindings.same(tensor)
            fresh = bindings.hypotenuse(tensor[0], tensor[1])
            del tensor
            gc.collect()
            assert_close(view, random(5, 3))
            assert_close(fresh, np.hypot(*random(5, 3)[:2]))
            del view, fresh
        bindings.count(5).__dlpack__()  # A capsule that nothing takes frees its tensor.
        self.assertEqual(bindings.pool_used(), before)

    def test_overloads_and_optionals(self) -> None:
        for library in MUTABLE:
            for dtype, bits in [("float32", 32), ("float64", 64)]:
                for number in [1.0, 1]:  # nanobind converts the second only on its second pass.
                    self.assertEqual(bindings.bits(library.upload(np.ones(2, dtype)), number), bits)
            integers = library.upload(np.ones(2, "int32"))
            with self.assertRaisesRegex(TypeError, r"(?s)Tensor\[float32, 1\].*Tensor\[float64"):
                bindings.bits(integers, 1.0)
            self.assertEqual(bindings.size_or_none(None), -1)
            self.assertEqual(bindings.size_or_none(library.upload(random(3))), 3)
            self.assertRaises(TypeError, bindings.size_or_none, integers)

    def test_refusals(self) -> None:
        for library in LIBRARIES:
            good = library.upload(random(3))
            for dtype in ["float16", "int32", "uint8", "bool", "complex64"]:
                with self.assertRaisesRegex(TypeError, f"holds {dtype}, not float32"):
                    bindings.hypotenuse(good, library.upload(np.zeros(3, dtype)))
            with self.assertRaisesRegex(TypeError, r"shape \(3,\) has rank 1, not 2"):
                bindings.same(good)
            with self.assertRaisesRegex(RuntimeError, r"\(3,\) and \(2,\)"):
                bindings.hypotenuse(good, good[:2])
        with self.assertRaisesRegex(TypeError, "list"):
            bindings.same([[1.0]])
        with self.assertRaisesRegex(RuntimeError, "holds nothing"):
            bindings.nothing()
        with self.assertRaisesRegex(BufferError, "no copy"):
            bindings.count(2).__dlpack__(copy=True)
        if ON_GPU:
            with self.assertRaisesRegex(TypeError, "in host memory"):
                bindings.same(random(2, 2))

    @unittest.skipIf(ON_GPU, "NumPy's arrays are on the host")
    def test_read_only(self) -> None:
        fixed = np.broadcast_to(np.float32(2), 4)
        self.assertFalse(bindings.same_const(fixed).flags.writeable)
        with self.assertRaisesRegex(TypeError, "read-only"):
            bindings.add(fixed, 1)


@unittest.skipUnless(ON_GPU, "the simulator's tensors have no streams")
class RealStreams(unittest.TestCase):
    def test_the_callers_stream(self) -> None:
        for library in 2 * MUTABLE:  # The first time, loading kernels lets the backlog drain.
            cuda = library.module.cuda
            is_torch = library.name == "torch"
            with cuda.stream(cuda.Stream()) if is_torch else cuda.Stream(non_blocking=True):
                busy = library.upload(np.zeros(1 << 26, np.float32))
                for _ in range(100):
                    busy += 1
                assert_close(bindings.hypotenuse(busy[:3] * 3, busy[:3] * 4) * 1, [500] * 3)

    def test_pytorchs_graph_and_allocator(self) -> None:
        torch = next((each.module for each in LIBRARIES if each.name == "torch"), None)
        if torch is None:
            self.skipTest("no PyTorch")
        x = torch.zeros(1000, device="cuda")
        y = bindings.hypotenuse(x, x)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = bindings.hypotenuse(bindings.hypotenuse(x, x), x)
            with self.assertRaisesRegex(RuntimeError, "can't be captured"):
                bindings.first(x)
        for value in [1, 2]:
            x.fill_(value)
            graph.replay()
            assert_close(y, [value * 3**0.5] * 1000)

        before = torch.cuda.memory_allocated()
        z = bindings.in_torch(x, x)
        self.assertGreaterEqual(torch.cuda.memory_allocated() - before, 4000)
        del z
        self.assertEqual(torch.cuda.memory_allocated(), before)


@dataclass
class OnStream:
    """A NumPy array that claims to be on a device."""

    array: Any
    device: int = 0

    def __dlpack__(self, stream: int, **options: Any) -> Any:
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (2, self.device)


@unittest.skipIf(ON_GPU, "the real libraries are tested there")
class SimulatedStreams(unittest.TestCase):
    """With a stand-in for PyTorch. The simulator runs work only when something waits for it."""

    def setUp(self) -> None:
        self.stream = bindings.make_stream()
        self.blocks: dict[int, Any] = {}
        self.tensor = type("Tensor", (OnStream,), {"__module__": "torch"})
        torch: Any = ModuleType("torch")
        torch.from_dlpack = self.from_dlpack
        torch.cuda = SimpleNamespace(
            current_stream=lambda device: SimpleNamespace(cuda_stream=self.stream),
            caching_allocator_alloc=self.allocate,
            caching_allocator_delete=self.blocks.pop,
        )
        self.addCleanup(mock.patch.stopall)
        mock.patch.dict(sys.modules, torch=torch).start()

    def from_dlpack(self, given: Any) -> Any:
        capsule = given.__dlpack__(stream=self.stream, max_version=(1, 0))
        host = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (1, 0))
        return self.tensor(np.from_dlpack(host))

    def allocate(self, size: int, device: int, stream: int) -> int:
        self.assertEqual((device, stream), (0, self.stream))
        block = np.empty(size + 256, np.uint8)
        address = int(block.ctypes.data + -block.ctypes.data % 256)
        self.blocks[address] = block
        return address

    def test_a_call_queues_on_the_callers_stream_and_does_not_wait(self) -> None:
        x = self.tensor(np.zeros(3, np.float32))
        self.assertEqual(bindings.stream_of(x), self.stream)
        bindings.add(x, 3)
        y = bindings.hypotenuse(bindings.hypotenuse(x, x), x)
        assert_close(x.array, [0] * 3)
        self.assertTrue(bindings.finish(self.stream))
        assert_close(y.array, [27**0.5] * 3)
        self.assertEqual(bindings.stream_of(x.array), 1)

    def test_another_librarys_tensor_is_waited_for(self) -> None:
        x = OnStream(np.zeros(3, np.float32))
        bindings.add(x, 3)
        assert_close(x.array, [3] * 3)

    def test_two_devices(self) -> None:
        with self.assertRaisesRegex(TypeError, "on device 1, but the call's first is on device 0"):
            bindings.hypotenuse(self.tensor(random(3)), self.tensor(random(3), 1))

    def test_the_callers_capture(self) -> None:
        before = bindings.pool_used()
        x = self.tensor(np.zeros(3, np.float32))
        results = [bindings.hypotenuse(x, x)]

        def record() -> None:
            bindings.add(x, 1)
            results[0] = bindings.hypotenuse(bindings.hypotenuse(x, x), x)
            with self.assertRaisesRegex(RuntimeError, "can't be captured"):
                bindings.first(x)

        bindings.replay(self.stream, record, 4)
        self.assertTrue(bindings.finish(self.stream))
        assert_close(results.pop().array, [48**0.5] * 3)
        self.assertEqual(bindings.pool_used(), before)

    def test_the_callers_allocator(self) -> None:
        x = self.tensor(random(100))
        y = bindings.in_torch(x, x)
        self.assertEqual(list(self.blocks), [y.array.ctypes.data])
        self.assertTrue(bindings.finish(self.stream))
        assert_close(y.array, x.array * 2**0.5)
        del y
        self.assertEqual(self.blocks, {})


if __name__ == "__main__":
    unittest.main()
