"""What a workload's Python file is made of.

Beside `SIZES` and `TOLERANCE`, it has `arguments(*size)`, the reference `numpy(*arguments)`, and a
function for each peer, which takes the library and returns the program. A program may overwrite its
arguments, and returns one array.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Array = Any
Library = Any
Program = Callable[..., Array]
RANDOM = np.random.default_rng(1)


class Sizes(NamedTuple):
    checked: tuple[int, ...]  # Against NumPy. The simulator can run it.
    small: tuple[int, ...]  # Launches take most of the time.
    large: tuple[int, ...]
