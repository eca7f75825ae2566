"""Uses devarray-sim as a user would. The arguments are its path and the tests to run."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path

DRIVER = Path(sys.argv.pop(1)).resolve()
HERE = Path(__file__).resolve().parent


class Case(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="a folder ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def shell(self, command: str, status: int | None = 0) -> str:
        """What it prints. A status of None stands for any failure."""
        result = subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env={**os.environ, "PATH": f"{DRIVER.parent}:{os.environ['PATH']}", "TESTS": str(HERE)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        is_right = result.returncode != 0 if status is None else result.returncode == status
        self.assertTrue(is_right, f"{command} gave {result.returncode}:\n{result.stdout}")
        return result.stdout


class Check(Case):
    STOPPED = {
        "host_pointer": "host pointer: a write of 4 bytes",
        "freed_pointer": "freed pointer: a write of 4 bytes",
        "null_pointer": "null pointer: a write of 4 bytes",
        "overrun": "at offset 256 of an allocation of 256 bytes",
        "underrun": "at offset -4 of an allocation of 256 bytes",
        "shared_overrun": "at offset 128 of s, of 128 bytes",
        "dynamic_overrun": "at offset 32 of dynamic shared memory",
        "misaligned": "needs a multiple of 16",
    }
    REPORTED = {
        "unwritten_global": "unwritten memory: a read of 4 bytes at offset 0 of an allocation",
        "unwritten_shared": "unwritten memory: a read of 4 bytes at offset 0 of s",
        "missing_barrier": "race within a block",
        "between_blocks": "by block (1, 0, 0), thread (0, 0, 0)\n  in kernel between_blocks",
        "volatile_warp": "race within a block",
        "outside_mask": "a shuffle reads a lane outside its mask",
        "early_return": "only 5 of 64 threads reach the barrier",
        "missing_fence": "race between blocks",
        "past_bounds": "256 threads are above its __launch_bounds__ of 32",
        "wrong_kind": "cudaMemcpyKind",
        "set_past_end": "room for 256 bytes",
    }

    def test_planted_bugs(self) -> None:
        self.shell('devarray-sim --check "$TESTS/bugs.cu" -o bugs')
        lines = list(enumerate((HERE / "bugs.cu").read_text().splitlines(), 1))
        for name, text in (self.STOPPED | self.REPORTED).items():
            with self.subTest(name):
                output = self.shell(f"./bugs {name}", 1)
                self.assertIn(text, output)
                self.assertEqual("cudaSuccess" in output, name in self.REPORTED)
                marked = {n for n, line in lines if name in line.partition("//")[2].split()}
                given = re.findall(r"(?<!launched) at bugs\.cu:(\d+)", output)
                self.assertEqual({int(n) for n in given}, marked)
        for order in ["forward", "reverse"]:
            output = self.shell(f"DEVARRAY_THREAD_ORDER={order} ./bugs correct")
            self.assertRegex(output, "^cudaSuccess 52\n.* found 0 errors in 4 simulated launches")


def blocks(page: str, language: str) -> list[str]:
    found = re.findall(r"```(\w*)\n(.*?)```", (HERE.parents[1] / page).read_text(), re.DOTALL)
    return [text for kind, text in found if kind == language]


class Manual(Case):
    def test_readme(self) -> None:
        self.write("app.cu", blocks("README.md", "cpp")[0])
        self.assertEqual(self.shell("devarray-sim -O0 -run app.cu"), "[[0.5 0.5]\n [0.  1. ]]\n")

    @unittest.skipUnless(find_spec("numpy"), "it needs NumPy")
    def test_tutorial(self) -> None:
        self.write("density.py", blocks("docs/tutorial.md", "python")[0])
        self.shell(f"'{sys.executable}' density.py")
        port, main, fused, call, timing = blocks("docs/tutorial.md", "cpp")
        result, _, plan = blocks("docs/tutorial.md", "")
        self.write("density.cu", port + main)
        self.assertEqual(self.shell("devarray-sim -O0 -run density.cu"), result)

        main = re.sub(r".*auto found.*\n", lambda _: call + timing, main)
        self.write("density.cu", port[: port.index("da::device_array<double> d")] + fused + main)
        printed = self.shell("devarray-sim -O0 -run density.cu")
        self.assertEqual(re.sub(r".* s\n", "", printed), plan + result)

    def test_worked_example(self) -> None:
        source = blocks("docs/simulator.md", "cpp")[0]
        check, profile = (
            text[2:].split("\n", 1) for text in blocks("docs/simulator.md", "console")[:2]
        )
        self.write("transpose.cu", source)
        self.assertEqual(self.shell(check[0], 1), check[1])
        self.write("transpose.cu", source.replace("+ x];\n", "+ x]; __syncthreads();\n"))
        self.assertEqual(self.shell(profile[0]), profile[1])

    def test_three_transposes(self) -> None:
        output = self.shell('devarray-sim --profile -run "$TESTS/transposes.cu"')
        figures = [float(x) for x in re.findall(r"512 requests +([\d.]+)", output)]
        self.assertEqual(figures, [4, 32] + [4, 1, 4, 32] + [4, 1, 4, 1])


class Commands(Case):
    def test_a_makefile_for_nvcc(self) -> None:
        self.write("scale.cuh", "__global__ void scale(int* x, int by = N);\n")
        self.write(
            "scale.cu",
            '#include "scale.cuh"\n'
            "__global__ void scale(int* x, int by) { x[threadIdx.x] *= by; }\n",
        )
        self.write("five.c", "int five(void) { int new = 5; return new; }\n")
        self.write(
            "main.cu",
            """#include "scale.cuh"
            extern "C" int five();
            __device__ float lerp(float a, float b, float t) { return a + t * (b - a); }
            int main() {
              int* x;
              cudaMallocManaged(&x, sizeof *x);
              *x = five();
              scale<<<1, 1>>>(x);
              cudaDeviceProp card;
              cudaGetDeviceProperties(&card, 0);
              cudaDeviceSynchronize();
              printf("%d %d.%d %zu", *x, card.major, card.minor, card.sharedMemPerBlockOptin);
            }""",
        )
        flags = (
            "-O0 -g -G -std=c++14 -arch=sm_70 -gencode arch=compute_80,code=sm_80 -lineinfo -m64 "
            "--use_fast_math -Xptxas -v -Xcompiler -Wall,-Werror,-fPIC -I. -DN=3 -DSIZE=1"
        )
        self.shell(f"devarray-sim {flags} -MMD -dc scale.cu five.c")
        self.assertRegex((self.folder / "scale.d").read_text(), r"(?s)^scale\.o:.*scale\.cuh")
        self.shell("devarray-sim -lib scale.o five.o -o libscale.a")
        self.shell("devarray-sim -dlink scale.o -o link.o")
        self.shell(f"devarray-sim {flags} main.cu link.o -L. -lscale -lcudart -lm -o app")
        self.assertEqual(self.shell("./app"), "15 9.0 232448")
        self.assertEqual(self.shell("DEVARRAY_SIM_DEVICE=sm_61 ./app"), "15 6.1 49152")
        self.assertIn("must be one of sm_61", self.shell("DEVARRAY_SIM_DEVICE=h100 ./app", None))

    def test_bad_command_lines(self) -> None:
        self.write("a.cu", "")
        for arguments, text in {
            "": "no input files",
            "none.cu": "there is no file none.cu",
            "a.cu -o": "-o needs a value",
            "a.cu --fast": "unknown flag --fast",
            "a.cu -ptx": "can't do -ptx",
            "a.cu a.cu -c -o a.o": "one source file",
            "a.cu --check --profile": "a build each",
            "a.cu -ccbin no-such-compiler": "can't run no-such-compiler",
            "a.cu --check -Xcompiler -fsanitize=address": "can't be used with AddressSanitizer",
        }.items():
            self.assertIn(text, self.shell(f"devarray-sim {arguments}", 1))


class Unsupported(Case):
    def test_named_when_built(self) -> None:
        self.write(
            "a.cu",
            """#include <cuda.h>
            __global__ void fetch(cudaTextureObject_t t, float* x) { *x = tex1Dfetch<float>(t, 0); }
            int main() { fetch<<<1, 1>>>(0, nullptr); return cuInit(0); }""",
        )
        output = self.shell("devarray-sim -O0 a.cu", None)
        self.assertIn("the devarray simulator has no textures", output)
        self.assertIn("the devarray simulator has no driver API", output)

    def test_named_when_run(self) -> None:
        self.write(
            "a.cu",
            """__global__ void ptx(unsigned* x) { asm("mov.u32 %0, %%laneid;" : "=r"(*x)); }
            __global__ void child(unsigned*) {}
            __global__ void parent(unsigned* x) { child<<<1, 1>>>(x); }
            __global__ void trap(unsigned*) { __trap(); }
            __global__ void wild(unsigned* x) { *x = 1; }
            __global__ void large(unsigned*) { __shared__ volatile char s[80 << 10]; s[0] = 1; }
            __global__ void match(unsigned*) { __match_any_sync(1, 1); }
            int main(int, char** argv) {
              void (*kernels[])(unsigned*) = {ptx, parent, trap, wild, large, match};
              kernels[atoi(argv[1])]<<<1, 1>>>(nullptr);
              return cudaDeviceSynchronize() != cudaSuccess && cudaFree(nullptr) != cudaSuccess;
            }""",
        )
        self.shell("devarray-sim -O0 a.cu")
        for k, text in enumerate(
            [
                "can't run the inline PTX at a.cu:1",
                "can't launch or call CUDA's runtime from a kernel",
                "__trap() is called in kernel trap",
                "illegal address 0 is used in kernel wild",
                "81920 bytes of static shared memory are above the limit of 49152",
                "need sm_70 or later, but the card is sm_61",
            ]
        ):
            self.assertIn(text, self.shell(f"DEVARRAY_SIM_DEVICE=sm_61 ./a.out {k}", 1))


if __name__ == "__main__":
    unittest.main()
