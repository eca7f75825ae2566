"""Installs examples/python with pip, and checks its functions against NumPy.

usage: package.py FOLDER_OF_THE_EXAMPLE
"""

import subprocess
import sys
import tempfile
from importlib import import_module

from frameworks import LIBRARIES, ON_GPU, assert_close, np, random

with tempfile.TemporaryDirectory() as target:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-build-isolation"]
    # Unoptimised, it builds in half of the time.
    settings = ["cmake.build-type=None", f"cmake.define.DEVARRAY_SIMULATOR={not ON_GPU}"]
    options = [f"--config-settings={setting}" for setting in settings]
    subprocess.run([*pip, *options, "--target", target, sys.argv[1]], check=True)
    sys.path.insert(0, target)
    formulas = import_module("formulas")

for library in LIBRARIES:
    x = random(13, 37)
    for given, tensor in [(x, library.upload(x)), (x.T, library.upload(x).T)]:
        powers = np.exp(given.astype(float))
        assert_close(formulas.softmax(tensor), powers / powers.sum(-1, keepdims=True))
        u = given.astype(float)
        for _ in range(7):
            u = 0.2 * (u + sum(np.roll(u, by, axis) for by in (-1, 1) for axis in (0, 1)))
        assert_close(formulas.diffuse(tensor, 7), u)
        assert_close(tensor, given)
