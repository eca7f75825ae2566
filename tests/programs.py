"""Runs the example programs as a user would, and holds their files to NumPy's results."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

try:
    import numpy as np
    from numpy.typing import NDArray
except ImportError:
    print("skipped: this Python has no NumPy")
    sys.exit(77)

BIN = Path(sys.argv.pop(1))
PROGRAMS = ["vector_add", "sqrt_ufunc", "matmul", "floyd_warshall", "heat"]
DTYPES = ["?", "i1", ">i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", ">f8", "c8", ">c16"]


def random_array(dtype: str, shape: tuple[int, ...], seed: int) -> NDArray[Any]:
    """Random bits, so that overflow, NaN and subnormals all occur."""
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    bits = np.random.default_rng(seed).integers(0, 2 if dtype == "?" else 256, count, np.uint8)
    return bits.view(dtype).reshape(shape)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        np.seterr(all="ignore")

    def call(self, command: str) -> subprocess.CompletedProcess[str]:
        name, *arguments = command.split()
        return subprocess.run(
            [str(BIN / name), *arguments], cwd=self.folder, capture_output=True, text=True
        )

    def verified(self, command: str) -> None:
        result = self.call(command)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("back end: ", result.stdout)
        self.assertIn("verified: ", result.stdout)

    def output_of(self, command: str, **inputs: NDArray[Any]) -> Any:
        for name, array in inputs.items():
            np.save(self.folder / f"{name}.npy", array)
        self.verified(f"{command} -o out.npy")
        return np.load(self.folder / "out.npy")


class Add(Case):
    def test_every_dtype(self) -> None:
        for dtype in DTYPES:
            with self.subTest(dtype):
                x = random_array(dtype, (7, 11, 13), 1)
                y = np.asfortranarray(random_array(dtype, x.shape, 2))
                out = self.output_of("vector_add x.npy y.npy", x=x, y=y)
                np.testing.assert_array_equal(out, x + y, strict=True)

    def test_scalar_and_empty(self) -> None:
        for shape in [(), (0, 3)]:
            x = np.ones(shape, "f4")
            out = self.output_of("vector_add x.npy x.npy", x=x)
            np.testing.assert_array_equal(out, x + x, strict=True)


class Sqrt(Case):
    def test_every_dtype(self) -> None:
        for dtype in DTYPES:
            with self.subTest(dtype):
                x = random_array(dtype, (37, 29), 3)
                out = self.output_of("sqrt_ufunc x.npy", x=x)
                if x.dtype.kind == "c":
                    np.testing.assert_allclose(out, np.sqrt(x), 4 * np.finfo(out.dtype).eps)
                else:
                    np.testing.assert_array_equal(out, np.sqrt(x), strict=True)

    def test_pulses(self) -> None:
        self.assertEqual(self.output_of("sqrt_ufunc --pulses --png p.png").shape, (100_000,))
        self.assertEqual((self.folder / "p.png").read_bytes()[:4], b"\x89PNG")


class Graphs(Case):
    def test_summary_path_and_names(self) -> None:
        (self.folder / "g.csv").write_text('from,to,km\nOslo,"a""\\",200\n"a""\\",Rome,100\n')
        result = self.call("floyd_warshall g.csv --json --path Oslo Rome -o d.npy")
        found = json.loads(result.stdout)
        self.assertGreater(found.pop("seconds"), 0)
        names = ["Oslo", 'a"\\', "Rome"]
        summary = {"nodes": 3, "edges": 2, "reachable_pairs": 3, "sum_finite": 600, "diameter": 300}
        self.assertEqual(found, {**summary, "dtype": "u16", "path": names, "path_length": 300})
        expected = np.array([[0, 200, 300], [65535, 0, 100], [65535, 65535, 0]], "u2")
        np.testing.assert_array_equal(np.load(self.folder / "d.npy"), expected, strict=True)
        self.assertEqual((self.folder / "d.names.txt").read_text().splitlines(), names)

    def test_matrix_equals_numpy(self) -> None:
        random = np.random.default_rng(1)
        weights = np.where(random.random((45, 45)) < 0.05, random.random((45, 45)), np.inf)
        out = self.output_of("floyd_warshall w.npy", w=np.asfortranarray(weights))
        np.fill_diagonal(weights, 0)
        for k in range(45):
            weights = np.minimum(weights, weights[:, k, None] + weights[k])
        np.testing.assert_allclose(out, weights, 1e-14)
        self.assertFalse((self.folder / "out.names.txt").exists())

    def test_refusals(self) -> None:
        (self.folder / "cycle.txt").write_text("a b 2\nb a -3\n")
        (self.folder / "huge.gr").write_text("p sp 2000000000 0\n")
        (self.folder / "bare.mtx").write_text("2 2 1\n1 2 5\n")
        np.save(self.folder / "nan.npy", np.full((2, 2), np.nan))
        for arguments, cause in [
            ("cycle.txt -o d.npy", "negative cycle through node b"),
            ("cycle.txt --path a z", "no node named 'z'"),
            ("cycle.txt --unweighted -o cycle.txt", "is the graph itself"),
            ("huge.gr", "need 4000002048000000000 bytes"),
            ("bare.mtx", "bare.mtx: line 1: a .mtx file starts with"),
            ("nan.npy", "entry (0, 0) is nan"),
        ]:
            with self.subTest(arguments):
                result = self.call(f"floyd_warshall {arguments}")
                self.assertEqual(result.returncode, 1)
                self.assertIn(cause, result.stderr)
        self.assertFalse((self.folder / "d.npy").exists())


def stepped(u: NDArray[Any], steps: int, edges: tuple[float, ...]) -> NDArray[Any]:
    for _ in range(steps):
        p = np.pad(u, 1, constant_values=(edges[:2], edges[2:]))
        u = u + 0.1 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)
    return u


class Heat(Case):
    def test_equals_numpy_and_restarts_exactly(self) -> None:
        start = np.random.default_rng(1).random((70, 45))
        whole = self.output_of("heat --init u.npy --steps 21 --edges 1 -2 3 4 --png u.png", u=start)
        np.testing.assert_allclose(whole, stepped(start, 21, (1, -2, 3, 4)), atol=1e-13)
        self.assertEqual((self.folder / "u.png").read_bytes()[:4], b"\x89PNG")
        self.output_of("heat --init u.npy --steps 8 --edges 1 -2 3 4 --kernel simple")
        resumed = self.output_of("heat --init out.npy --steps 13 --edges 1 -2 3 4")
        np.testing.assert_array_equal(resumed, whole, strict=True)

    def test_tolerance(self) -> None:
        u = self.output_of("heat --n 5 --tol 1e-4 --dtype f32")
        self.assertEqual(u.dtype, np.float32)
        self.assertTrue(8e-5 < abs(stepped(u, 1, (0, 1, 0, 0)) - u).max() < 1e-4)

    def test_gray_scott_picture(self) -> None:
        self.verified("gray_scott --n 9 --steps 3 --png v.png")
        self.assertEqual((self.folder / "v.png").read_bytes()[:4], b"\x89PNG")


class HeatMpi(Case):
    def on_ranks(self, ranks: int, arguments: str) -> subprocess.CompletedProcess[str]:
        if not (BIN / "heat_mpi").exists():
            print("skipped: CMake found no MPI", flush=True)
            os._exit(77)
        start = [os.environ.get("MPIEXEC") or "mpiexec", "-n", str(ranks), str(BIN / "heat_mpi")]
        return subprocess.run(
            [*start, *arguments.split()],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def test_equals_one_process(self) -> None:
        start = np.asfortranarray(np.random.default_rng(2).random((83, 21)))
        on_gpu = "simulator" not in self.call("heat --n 1 --steps 0").stdout
        if on_gpu:  # Large enough that each rank streams down strips.
            np.save(self.folder / "wide.npy", np.random.default_rng(3).random((1500, 4001), "f4"))
        for arguments, counts in [
            ("--init u.npy --steps 29 --edges 1 2 3 4", [1, 2, 3, 5]),
            *([("--init wide.npy --steps 23", [3])] if on_gpu else []),
            ("--rows 7 --cols 4 --tol 1e-2 --dtype f32", [3]),
            ("--rows 2 --cols 4 --steps 5", [3]),
        ]:
            expected = self.output_of(f"heat {arguments} --png one.png", u=start)
            picture = (self.folder / "one.png").read_bytes()
            for ranks in counts:
                with self.subTest(arguments=arguments, ranks=ranks):
                    result = self.on_ranks(ranks, f"{arguments} -o all.npy --png all.png")
                    self.assertEqual(result.returncode, 0, result.stderr)
                    found = np.load(self.folder / "all.npy")
                    np.testing.assert_array_equal(found, expected, strict=True)
                    self.assertEqual((self.folder / "all.png").read_bytes(), picture)

    def test_one_rank_fails(self) -> None:
        start = np.zeros((30, 4))
        start[27, 2] = np.nan
        np.save(self.folder / "u.npy", start)
        result = self.on_ranks(3, "--init u.npy")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("cell (27, 2) is NaN", result.stderr)


class Matmul(Case):
    def test_files(self) -> None:
        random = np.random.default_rng(3)
        a = np.asfortranarray(random.random((19, 23), "f4"))
        b = random.random((23, 7))
        out = self.output_of("matmul a.npy b.npy", a=a, b=b)
        np.testing.assert_allclose(out, a @ b, 1e-14)
        self.assertEqual(self.output_of("matmul a.npy b.npy --dtype f32").dtype, np.float32)
        result = self.call("matmul b.npy a.npy")
        self.assertIn("float64 (23, 7), by a.npy, which is float32 (19, 23)", result.stderr)


class CommandLine(Case):
    def test_defaults_and_help(self) -> None:
        self.assertEqual(self.call("quickstart").stdout, "[3. 6. 9.]\n")
        for name in PROGRAMS:
            self.verified("heat --n 40 --steps 50" if name == "heat" else name)
            self.assertIn("Usage", self.call(f"{name} --help").stdout)

    def test_awkward_sizes(self) -> None:
        self.verified("matmul --m 17 --k 1 --n 33 --dtype f32")
        self.verified("floyd_warshall --random 1")
        self.verified("heat --rows 1 --cols 35 --steps 7 --alpha 0.25")
        self.verified("heat --n 3 --steps 1e2 --edges 0 1 -.5 0")

    def test_output_that_goes_nowhere(self) -> None:
        with open("/dev/full", "w") as full:
            command = [str(BIN / "floyd_warshall"), "--random", "3", "--json"]
            result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual(result.returncode, 1)
        self.assertIn("can't write to the standard output", result.stderr)
        result = subprocess.run([BIN / "vector_add", "-o", ""], capture_output=True, text=True)
        self.assertEqual(result.returncode, 2)
        self.assertIn("the file's name is empty", result.stderr)

    def test_bad_input(self) -> None:
        np.save(self.folder / "x.npy", np.zeros(3))
        np.save(self.folder / "y.npy", np.zeros(4))
        for command, cause in [
            ("vector_add x.npy y.npy", "x.npy is float64 (3,) and y.npy is float64 (4,)"),
            ("vector_add x.npy", "requires y"),
            ("vector_add --n -5", "'-5' isn't a whole number"),
            ("vector_add --n 1000000000000000", "out of device memory"),
            ("sqrt_ufunc missing.npy", "missing.npy: can't open it"),
            ("sqrt_ufunc --pulses --png no/p.png", "no/p.png: can't write it"),
            ("floyd_warshall --random 10000000", "out of device memory"),
            ("heat --alpha 0.3", "stable only from 0 to 0.25"),
        ]:
            with self.subTest(command):
                result = self.call(command)
                self.assertIn(result.returncode, (1, 2))
                self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
