"""Runs a workload in devarray or in a peer. With no GPU, each runs on the host, to be checked."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from subprocess import PIPE
from types import ModuleType, SimpleNamespace
from typing import Protocol

import numpy as np
from common import Array, Library, Program


@dataclass(frozen=True)
class Run:
    """A first call, and how to time more of them once the card is quiet."""

    result: Array
    first_seconds: float  # It compiles.
    peak_bytes: int = 0
    time: Callable[[], float] = lambda: math.nan


class Side(Protocol):
    key: str  # The workload's function for it.
    name: str

    def run(self, workload: ModuleType, arguments: list[Array]) -> Run: ...


class Devarray:
    key = name = "devarray"

    def __init__(self, programs: Path) -> None:
        self.programs = programs
        self.device = ""

    def run(self, workload: ModuleType, arguments: list[Array]) -> Run:
        with tempfile.TemporaryDirectory() as scratch:
            for k, value in enumerate(arguments):
                np.save(f"{scratch}/{k}.npy", np.int32(value) if isinstance(value, int) else value)
            path = self.programs / f"workload_{workload.__name__}"
            program = subprocess.Popen([path], cwd=scratch, stdin=PIPE, stdout=PIPE, text=True)
            if not program.stdout or not (line := program.stdout.readline()):
                sys.exit(f"{path} failed")
            result = np.load(f"{scratch}/result.npy")
        report = json.loads(line)
        self.device = report["device"]
        return Run(
            result, math.nan, report["peak_bytes"], lambda: float(program.communicate("\n")[0])
        )


def on_arrays(convert: Program, arguments: list[Array]) -> list[Array]:
    return [value if isinstance(value, int) else convert(value) for value in arguments]


def timed(call: Callable[[], Array]) -> tuple[Array, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def median_seconds(call: Program, fresh: Callable[[], list[Array]], wait: Program) -> float:
    """As workload.cuh times devarray: a run to warm up, then three or more, for 0.25 s."""

    def time_one() -> float:
        arguments = fresh()
        wait(arguments)
        return timed(lambda: wait(call(*arguments)))[1]

    time_one()
    return statistics.median(time_one() for _ in range(int(min(max(0.25 / time_one(), 3), 101))))


class Cupy:
    key = "cupy"

    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        if on_gpu:
            os.environ["CUPY_CACHE_IN_MEMORY"] = "1"  # So that compiling is timed.
            self.cp: Library = import_module("cupy")
        else:
            self.cp = SimpleNamespace(**{name: getattr(np, name) for name in dir(np)})
            self.cp.fuse = lambda: lambda function: function
        self.name = f"{'CuPy' if on_gpu else 'CuPy on NumPy'} {self.cp.__version__}"

    def run(self, workload: ModuleType, arguments: list[Array]) -> Run:
        cp = self.cp
        program = workload.cupy(cp)
        if not self.on_gpu:
            return Run(*timed(lambda: program(*on_arrays(np.copy, arguments))))
        pool = cp.get_default_memory_pool()
        result, first = timed(lambda: program(*on_arrays(cp.asarray, arguments)).get())
        peak = pool.total_bytes()
        cp.fft.config.get_plan_cache().clear()
        pool.free_all_blocks()

        def time_it() -> float:
            saved = on_arrays(cp.asarray, arguments)
            wait = cp.cuda.Device().synchronize
            return median_seconds(program, lambda: on_arrays(cp.copy, saved), lambda _: wait())

        return Run(result, first, peak, time_it)


class Torch:
    key = "torch"

    def __init__(self, on_gpu: bool) -> None:
        os.environ["TORCHINDUCTOR_FORCE_DISABLE_CACHES"] = "1"
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # Other workloads have the other cores.
        self.torch = import_module("torch")
        # Else a second size would be compiled for any size.
        import_module("torch._dynamo").config.automatic_dynamic_shapes = False
        self.device = "cuda" if on_gpu else "cpu"
        self.name = f"torch.compile {self.torch.__version__}"

    def run(self, workload: ModuleType, arguments: list[Array]) -> Run:
        torch = self.torch
        program = workload.torch(torch)

        def upload() -> list[Array]:
            return on_arrays(lambda array: torch.tensor(array, device=self.device), arguments)

        result, first = timed(lambda: program(*upload()).cpu().numpy())
        if self.device == "cpu":
            return Run(result, first)
        torch.cuda.reset_peak_memory_stats()
        program(*upload())
        peak = torch.cuda.max_memory_allocated()
        torch.cuda.empty_cache()

        def time_it() -> float:
            # No twin changes its arguments, and a replay can beat the Python loop that made it.
            saved, graph = upload(), torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                program(*saved)
            return min(
                median_seconds(call, lambda: saved, lambda _: torch.cuda.synchronize())
                for call in (program, lambda *_: graph.replay())
            )

        return Run(result, first, peak, time_it)


class Jax:
    key = "jax"

    def __init__(self, on_gpu: bool) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        self.jax = import_module("jax")
        self.jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
        self.jax.config.update("jax_enable_x64", True)
        self.jax.config.update("jax_default_matmul_precision", "highest")
        self.name = f"JAX {self.jax.__version__}"

    def run(self, workload: ModuleType, arguments: list[Array]) -> Run:
        jax = self.jax
        counts = [k for k, value in enumerate(arguments) if isinstance(value, int)]
        jitted = jax.jit(workload.jax(jax, jax.numpy), static_argnums=counts)
        program, first = timed(lambda: jitted.lower(*arguments).compile())
        saved = [jax.numpy.asarray(value) for value in arguments if not isinstance(value, int)]
        held = program.memory_analysis()
        peak = held.argument_size_in_bytes + held.temp_size_in_bytes + held.output_size_in_bytes
        return Run(
            np.asarray(program(*saved)),
            first,
            peak,
            lambda: median_seconds(program, lambda: saved, jax.block_until_ready),
        )


PEERS: dict[str, Callable[[bool], Side]] = {"cupy": Cupy, "torch": Torch, "jax": Jax}
