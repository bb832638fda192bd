"""How many of a prediction's best pairs are judged: a number such as "50", or a share of L such as "L/5" or "1.5L"."""

import math
import re
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

TOPS = ("5", "L/10", "L/5", "L/2", "L", "1.5L", "2L")
ROUNDINGS = {"up": math.ceil, "nearest": lambda value: math.floor(value + Fraction(1, 2)), "down": math.floor}
_SHARE = re.compile(r"(?P<times>\d{1,3}(\.\d{1,3})?)?L(/(?P<over>[1-9]\d{0,2}))?")


def share_of_length(top: str) -> Fraction | None:
    """Returns the multiple of L that a top stands for, or None if it is none."""
    match = _SHARE.fullmatch(top)
    return Fraction(match["times"] or 1) / int(match["over"] or 1) if match else None


def top_count(top: str, length: int, rounding: str) -> int:
    """Returns how many pairs a top holds, where L is `length`."""
    share = share_of_length(top)
    return int(top) if share is None else max(1, ROUNDINGS[rounding](length * share))


def percent_right(right: ArrayLike, count: ArrayLike, possible: int) -> np.ndarray:
    """Returns the precision of tops that hold `count` pairs, of which `right` are contacts.

    What a short list lacks counts as wrong, unless the range has only `possible` pairs.
    """
    return 100 * np.asarray(right) / np.minimum(count, max(possible, 1))
