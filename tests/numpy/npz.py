"""Trades archives with NumPy. The first argument is npz.cu's program."""

import io
import os
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path
from typing import Any

try:
    import numpy as np
except ImportError:
    print("skipped: this Python has no NumPy")
    sys.exit(77)

PROGRAM = Path(sys.argv.pop(1)).resolve()
RANDOM = np.random.default_rng(1)
SMALL: dict[str, Any] = {"u": RANDOM.random((3, 4)), "v": RANDOM.random((20, 2))}


def npy_bytes(array: Any) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


class Archives(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        os.chdir(scratch.name)

    def call(self, command: str, status: int = 0) -> str:
        result = subprocess.run([PROGRAM, *command.split()], capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return str(result.stdout + result.stderr)

    def assert_holds(self, path: str, arrays: dict[str, Any]) -> None:
        with np.load(path) as found:
            self.assertEqual(found.files, list(arrays))
            for name, expected in arrays.items():
                self.assertEqual(found[name].dtype.name, expected.dtype.name)
                self.assertTrue(np.array_equal(found[name], expected), name)

    def test_round_trips(self) -> None:
        cube = (RANDOM.random((2, 3, 4)) + 1j).astype(">c8")
        arrays: dict[str, Any] = {
            "mask": RANDOM.random(9) < 0.5,
            "arr_0": np.int16(-7),
            "../température": np.asfortranarray(cube),
            "none.npy": np.empty((0, 3)),
            **SMALL,
        }
        for save, verb in [(np.savez, "deflate"), (np.savez_compressed, "copy")]:
            save("in.npz", **arrays)
            self.call(f"{verb} in.npz out.npz")
            self.assert_holds("out.npz", arrays)
            with zipfile.ZipFile("out.npz") as written:
                self.assertEqual(written.getinfo("v.npy").compress_type > 0, verb == "deflate")
        self.assertEqual(sorted(os.listdir()), ["in.npz", "out.npz"])

    def test_a_member_of_several_pieces(self) -> None:
        arrays: dict[str, Any] = {"long": RANDOM.random((1 << 21) + 3) < 0.5}
        arrays["long"] = np.tile(arrays["long"], 9)
        np.savez("in.npz", **arrays)
        self.call("copy in.npz out.npz")
        self.assert_holds("out.npz", arrays)

    def test_refusals_name_the_member(self) -> None:
        np.savez("pickle.npz", fine=SMALL["u"], objects=np.array([{}]))
        np.savez("type.npz", counts=np.arange(3).reshape(1, 3))
        with zipfile.ZipFile("short.npz", "w") as archive:
            archive.writestr("u.npy", npy_bytes(SMALL["u"])[:-1])
        with zipfile.ZipFile("text.npz", "w") as archive:
            archive.writestr("notes.txt", "a line of text")
        np.save("plain.npy", SMALL["u"])
        for arguments, text in {
            "show pickle.npz": "member 'objects': it holds pickled Python objects",
            "show type.npz": "member 'counts': it holds int64, not float64",
            "show short.npz": "member 'u': it is truncated",
            "show text.npz": "member 'notes.txt': it isn't a .npy file",
            "show plain.npy": "plain.npy: can't open it: it isn't a zip archive",
            "show none.npz": "none.npz: can't open it: No such file",
            "show .": "must be an ordinary file",
        }.items():
            self.assertIn(text, self.call(arguments, 1))
        np.savez("in.npz", **SMALL)
        self.assertIn("no member 'w', but has 'u' 'v'", self.call("missing in.npz w", 1))

    def test_a_size_that_the_data_does_not_bear_out(self) -> None:
        stream = io.BytesIO()
        header = {"descr": "<f8", "fortran_order": False, "shape": (1 << 14, 1 << 14)}
        np.lib.format.write_array_header_1_0(stream, header)
        with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("u.npy", stream.getvalue())
        data = bytearray(Path("bomb.npz").read_bytes())
        struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, (1 << 31) + 128)
        Path("bomb.npz").write_bytes(data)
        self.assertIn(
            "member 'u': it is said to have 2147483776 bytes", self.call("show bomb.npz", 1)
        )

    def test_no_damage_is_misread(self) -> None:
        for save in [np.savez, np.savez_compressed]:
            save("good.npz", u=SMALL["u"])
            good, shown = Path("good.npz").read_bytes(), self.call("show good.npz")
            refused = 0
            for at in range(0, len(good), 11):
                Path("bad.npz").write_bytes(good[:at] + bytes([good[at] ^ 0x10]) + good[at + 1 :])
                result = subprocess.run([PROGRAM, "show", "bad.npz"], capture_output=True)
                refused += result.returncode == 1 and b"bad.npz" in result.stderr
                is_same = result.stdout.decode().endswith(shown[1:])
                self.assertTrue(
                    is_same if result.returncode == 0 else b"bad.npz" in result.stderr, at
                )
            self.assertGreater(refused, 15)

    def test_a_failed_save_leaves_the_old_file(self) -> None:
        np.savez("in.npz", **SMALL)
        Path("old.npz").write_text("old")
        self.assertIn("'u': another has that name", self.call("twice in.npz old.npz", 1))
        self.assertIn("old.npz: can't write it", self.call("full in.npz old.npz", 1))
        self.assertEqual(Path("old.npz").read_text(), "old")
        self.assertEqual(sorted(os.listdir()), ["in.npz", "old.npz"])

    def test_the_manual(self) -> None:
        self.assertEqual(self.call("manual"), "[[0. 1. 2.]\n [3. 4. 5.]]\n")

    @unittest.skipUnless(
        os.environ.get("DEVARRAY_LARGE_FILES"), "it takes 9 GB of memory and 4 of disk"
    )
    def test_past_four_gibibytes(self) -> None:
        arrays: dict[str, Any] = {
            "big": np.zeros(2**32 + 1, np.uint8),
            "small": np.arange(3, dtype=np.uint8),
        }
        arrays["big"][[0, 2**31, -1]] = 1, 2, 3
        np.savez_compressed("in.npz", **arrays)
        self.call("large in.npz out.npz")
        self.assert_holds("out.npz", arrays)


if __name__ == "__main__":
    unittest.main()
