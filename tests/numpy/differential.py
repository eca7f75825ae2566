"""Holds the rows of docs/array_api.md to NumPy. The argument is a program that runs some."""

import io
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

try:
    import numpy as np
    from numpy.typing import NDArray
except ImportError:
    print("skipped: this Python has no NumPy")
    sys.exit(77)
if not hasattr(np, "unstack"):
    print("skipped: NumPy has the standard's names only from 2.1")
    sys.exit(77)

Arrays = list[NDArray[Any]]
SEEDS = 36


def make_inputs(seed: int) -> dict[str, Any]:
    """Every sixth has an empty axis. Only x has NaNs and infinities, and most arrays have ties."""
    random = np.random.default_rng(seed)
    shape = random.integers(1, 7, 3)
    if seed % 6 == 5:
        shape[seed // 6 % 3] = 0
    k = seed // 2 % 6 - 3

    def reals(*extents: Any) -> NDArray[np.float64]:
        return np.round(random.normal(size=extents) * 2, 1)

    x = reals(*shape)
    if seed % 4 > 1:
        odd = random.random(shape) < 0.2
        x[odd] = random.choice([np.nan, np.nan, np.inf, -np.inf, -0.0], odd.sum())

    # The largest are too many or too large for the batched routines.
    count, rows, columns = shape if seed % 9 != 1 else (1 + seed % 2, 130 if seed < 20 else 33, 40)

    def matrices(width: Any) -> NDArray[Any]:
        real, imaginary = (random.normal(size=(count, rows, width)) for _ in range(2))
        return real if seed % 2 == 0 else (real + 1j * imaginary).astype(np.complex64)

    a = matrices(rows) / np.float32(np.sqrt(rows + 1))
    a += 3 * np.eye(rows, dtype=a.dtype)[random.permutation(rows)]
    m = matrices(columns)
    if seed % 5 == 0 and columns > 1:
        m[..., 0] = m[..., 1]
    length = random.integers(2, 7)
    return {
        "x": x,
        "y": reals(*shape),
        "z": reals(*shape) + 1j * np.round(reals(*shape)),
        "i": random.integers(-4, 5, shape, np.int32),
        "j": random.integers(0, 9, shape, np.int32),
        "b": random.random(shape) < 0.6,
        "v": np.sort(random.normal(size=length) * 2),
        "w": np.sort(random.normal(size=length) * 2),
        "picks": random.integers(-shape[k], max(shape[k], 1), (2, 3), np.int32),
        "counts": random.integers(0, 4, shape[k], np.int32),
        "k": np.int32(k),
        "n": np.int32(random.integers(1, 9)),
        "a": a,
        "h": a @ a.mT.conj(),
        "m": m,
    }


def answers(output: bytes) -> Iterator[tuple[int, str, Arrays | str]]:
    """Each is a seed, a row's Python, and its results or its error."""
    stream, seed = io.BytesIO(output), 0
    while python := stream.readline().decode().strip():
        line = stream.readline().decode().strip()
        if python == "folder":
            seed = int(Path(line).name)
        else:
            yield (
                seed,
                python,
                [np.load(stream) for _ in range(int(line))] if line.isdigit() else line,
            )


def assert_close(found: NDArray[Any], expected: NDArray[Any]) -> None:
    assert found.shape == expected.shape, f"the shape is {found.shape}, not {expected.shape}"
    is_single = found.dtype in (np.float32, np.complex64)
    scale = np.abs(expected[np.isfinite(expected)].astype(complex)).max(initial=1)
    tolerance = 2e-4 if is_single else 1e-11
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance * scale)


def assert_factors(python: str, found: Arrays, expected: Arrays, names: dict[str, Any]) -> None:
    """The vectors of a factorisation aren't unique, so they are checked by their residuals."""
    if "eigh" in python:
        values, vectors = found
        assert_close(values, expected[0])
        assert_close(vectors * values[..., None, :] @ vectors.mT.conj(), names["h"])
        orthonormal = [vectors]
    elif "qr" in python:
        q, r = found
        assert_close(q @ r, names["m"])
        assert_close(r, np.triu(r))
        orthonormal = [q]
    else:
        u, s, vh = found
        some = s.shape[-1]
        assert_close(s, expected[1])
        assert_close(u[..., :some] * s[..., None, :] @ vh[..., :some, :], names["m"])
        orthonormal = [u, vh.mT]
    for columns in orthonormal:
        products = columns.mT.conj() @ columns
        assert_close(products, np.broadcast_to(np.eye(columns.shape[-1]), products.shape))


def compare(python: str, found: Arrays | str, names: dict[str, Any]) -> bool:
    """Whether there were values to compare."""
    has_no_elements = names["x"].size == 0
    try:
        result = eval(python, {**vars(np), "fft": np.fft, **names})
    except (ValueError, IndexError, ZeroDivisionError, np.linalg.LinAlgError) as error:
        # NumPy refuses some empty arrays that have a plain result.
        assert isinstance(found, str) or has_no_elements, f"NumPy says: {error}"
        return False
    if isinstance(found, str):
        # With no elements to fetch, NumPy doesn't look at an index or an extent.
        assert has_no_elements and np.size(result) == 0, found
        return False
    expected = [np.asarray(part) for part in (result if isinstance(result, tuple) else [result])]
    assert [part.shape for part in found] == [part.shape for part in expected], "the shapes differ"
    if python.startswith(("linalg.eigh(", "linalg.qr(", "linalg.svd(")):
        assert_factors(python, found, expected, names)
    else:
        for ours, theirs in zip(found, expected, strict=True):
            is_loose = "histogram2d" in python or ours.size == 0
            assert ours.dtype.kind == theirs.dtype.kind or is_loose, f"the type is {ours.dtype}"
            assert_close(ours, theirs)
    return any(part.size > 0 for part in expected)


def main() -> int:
    warnings.simplefilter("ignore")
    inputs = [make_inputs(seed) for seed in range(SEEDS)]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(seed)) for seed in range(SEEDS)]
        for folder, names in zip(folders, inputs, strict=True):
            folder.mkdir()
            for name, value in names.items():
                np.save(folder / name, value)
        output = subprocess.run([sys.argv[1], *folders], stdout=subprocess.PIPE, check=True).stdout

    failures, compared = 0, Counter[str]()
    for seed, python, found in answers(output):
        names = {**inputs[seed], "k": int(inputs[seed]["k"]), "n": int(inputs[seed]["n"])}
        try:
            compared[python] += compare(python, found, names)
        except AssertionError as error:
            failures += 1
            print(f"seed {seed}, shape {names['x'].shape}, k {names['k']}: {python}: {error}")
    rare = [python for python, count in compared.items() if count < SEEDS // 6]
    print(f"{len(compared)} rows, {failures} failures; seldom compared: {rare}")
    return 1 if failures > 0 or rare or not compared else 0


if __name__ == "__main__":
    sys.exit(main())
