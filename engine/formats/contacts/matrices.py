"""Matrices of scores or distances, as text or NumPy arrays, and the distograms of trRosetta and RoseTTAFold."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from contactscope.formats.contacts.text import ContactText
from contactscope.model import distogram
from contactscope.model.contact_choices import Ambiguous, Choices, ask_values
from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.geometry import nearness
from contactscope.model.target import MAX_LENGTH, MIN_LENGTH
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import open_unpacked, quoted
from contactscope.runtime.memory import available_memory

_WIDEST_LIST = 13  # columns, which RMODE 2 has
_FAR_SEPARATION = 5
_LEAST_NANOMETRES = 0.15  # between two residues
_LEAST_STEP = 3.5  # Å between neighbours in the chain, whose aligned error is smaller
_TRIANGLES_AGREE = 0.9  # correlation
_ROSETTA_CENTRES = np.arange(2.25, 20, 0.5)
_ROSETTA_BINS = len(_ROSETTA_CENTRES) + 1
_ARRAY_NAMES = ("dist", "contacts", "contact_map", "cmap", "contact_probs", "distances")


def _is_counting(cells: list[str]) -> bool:
    """Returns whether the cells are consecutive whole numbers, as a table's index is."""
    return len(cells) > 1 and all(map(str.isdigit, cells)) and set(np.diff(list(map(int, cells)))) == {1}


def _are_labels(cells: list[str]) -> bool:
    return _is_counting(cells) or all(cell[:1].isalpha() and cell.lower() not in ("nan", "inf", "na") for cell in cells)


def _without_labels(rows: list[list[str]]) -> list[list[str]]:
    """Returns the rows without the index row and column that pandas and R write."""
    has_labels = len(rows[0]) >= MIN_LENGTH and _are_labels(rows[0][1:])
    if has_labels and len(rows[-1]) in (len(rows), len(rows) - 1):
        rows = rows[1:]
    if all(len(row) == len(rows) + 1 for row in rows):
        if _are_labels([row[0] for row in rows]):
            return [row[1:] for row in rows]
        if not any(row[-1] for row in rows):  # a separator ends each line
            return [row[:-1] for row in rows]
    return rows


def _begins_with_a_pair(row: list[str]) -> bool:
    return len(row) <= _WIDEST_LIST and all(cell.isdigit() for cell in row[:2]) and row[0] != row[1]


def text_matrix(text: ContactText, length: int | None, source: str) -> np.ndarray | None:
    """Returns the (L, L) values of a square or a triangle, NaN where it has none. None if the rows are a list."""
    rows = _without_labels(text.rows)
    widths = list(map(len, rows))
    count = len(rows)
    is_square = widths == [count] * count
    is_lower = widths == list(range(1, count + 1))
    is_upper = widths == list(range(count, 0, -1))
    if count < MIN_LENGTH or not (is_square or is_lower or is_upper):
        if widths[0] > 2 * _WIDEST_LIST:
            raise InputError(f"{source} has {count} rows of up to {max(widths)} values. The matrix is cut short.")
        return None
    if is_square and all(map(_begins_with_a_pair, rows)):
        return None
    matrix = np.full((count, count), np.nan, np.float32)
    for index, row in enumerate(rows):
        try:
            values = [float("nan" if cell in ("", "NA") else cell.replace(",", ".")) for cell in row]
        except ValueError as error:
            raise InputError(f"{source}: row {index + 1} of the matrix has a value that is not a number.") from error
        matrix[index, slice(index, None) if is_upper else slice(len(row))] = values
    if not is_square and not length:
        raise InputError(f"{source} is a triangle, which may be with or without its diagonal.", "Give {sequence}.")
    if is_square or count == length:
        return matrix
    return np.pad(matrix, ((0, 1), (1, 0)) if is_upper else ((1, 0), (0, 1)), constant_values=np.nan)


def _named_array(arrays: np.lib.npyio.NpzFile, source: str) -> np.ndarray:
    is_alone = len(arrays.files) == 1 and arrays.files[0] not in ("pae", "predicted_aligned_error", "pde", "plddt")
    names = arrays.files if is_alone else [name for name in _ARRAY_NAMES if name in arrays.files]
    if not names:
        listed = ", ".join(map(quoted, arrays.files[:6]))
        raise InputError(f"{source} holds the NumPy arrays {listed}, and no contacts. Give a file with “dist”.")
    assert arrays.zip is not None
    if 3 * arrays.zip.getinfo(f"{names[0]}.npy").file_size > available_memory():
        raise InputError(f"{source} needs more memory than is free. Close other programs.")
    return arrays[names[0]]


def read_array(path: Path) -> np.ndarray:
    """Returns the (L, L) or (L, L, 37) numbers in a .npy or .npz file."""
    with open_unpacked(path) as (content, _):
        try:
            loaded = np.load(content, allow_pickle=False)
            array = np.squeeze(loaded if isinstance(loaded, np.ndarray) else _named_array(loaded, str(path)))
        except (ValueError, zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise InputError(f"{path} is a NumPy file that is damaged, or holds no plain numbers.") from error
    if array.ndim == 3 and array.shape[0] == _ROSETTA_BINS != array.shape[2]:
        array = np.moveaxis(array, 0, -1)
    is_square = array.ndim > 1 and MIN_LENGTH <= array.shape[0] == array.shape[1] <= MAX_LENGTH
    if not is_square or array.shape[2:] not in ((), (_ROSETTA_BINS,)) or array.dtype.kind not in "biuf":
        raise InputError(
            f"{path} is a NumPy array of shape {array.shape}. Give L × L numbers, or trRosetta's L × L × 37, with L "
            f"from {MIN_LENGTH} to {MAX_LENGTH:,}."
        )
    return array.astype(np.float32, copy=False)


def rosetta_distogram(bins: np.ndarray, source: str) -> np.ndarray:
    """Returns (L, L, 37) probabilities in our own bins, (L, L, BINS).

    They have 36 bins from 2 to 20 Å, and one for the rest: the first in trRosetta, and the last in RoseTTAFold. No pair
    is as near as 2 to 2.5 Å, which tells the two apart.
    """
    far = bins[np.triu_indices(len(bins), MIN_SEPARATION)]
    if not (far.min() >= 0 and np.abs(far.sum(-1) - 1).max() < 0.1):
        raise InputError(f"{source} has 37 values for each pair that do not sum to 1. Give probabilities, not logits.")
    mass = far.mean(0)
    rest_is_first = mass[0] >= mass[-1] or mass[0] > 2 * mass[1] + 1e-3
    centres = np.insert(_ROSETTA_CENTRES, 0 if rest_is_first else len(_ROSETTA_CENTRES), distogram.CENTRES[-1])
    return bins @ np.eye(distogram.BINS, dtype=np.float32)[np.digitize(centres, distogram.EDGES)]


def _one_triangle(matrix: np.ndarray, choice: str | None, source: str) -> np.ndarray:
    """Returns a matrix whose upper triangle is the prediction."""
    if choice:
        return matrix if choice == "upper" else matrix.T
    pairs = np.triu_indices(len(matrix), 1)
    upper, lower = (np.nan_to_num(side[pairs], posinf=0, neginf=0) for side in (matrix, matrix.T))
    if np.ptp(lower) == 0 or np.ptp(upper) == 0:
        return matrix if np.ptp(upper) >= np.ptp(lower) else matrix.T
    is_binary = [len(np.unique(triangle)) == 2 for triangle in (upper, lower)]
    if np.corrcoef(upper, lower)[0, 1] > _TRIANGLES_AGREE and is_binary[0] == is_binary[1]:
        return matrix
    answers = {"Above the diagonal": "upper", "Below the diagonal": "lower"}
    raise Ambiguous(
        f"{source} has different maps above and below its diagonal, as two methods or a PAE have.", "triangle", answers
    )


def _meaning(matrix: np.ndarray, may_be_errors: bool, source: str) -> str:
    """Returns what the values above the diagonal are, as `Choices.values` names it.

    Scores are highest for neighbours in the chain, or have values that no distance has. Distances have a steady step
    between neighbours, and most others are far larger. The user is asked about anything else.
    """
    neighbours = matrix.diagonal(1)
    far = matrix[np.triu_indices(len(matrix), _FAR_SEPARATION)]
    has_negatives = len(np.unique(far[far < 0])) > 1  # a single one marks the unknown
    neighbours, far = (values[np.isfinite(values) & (values > 0)] for values in (neighbours, far))
    if len(neighbours) and np.ptp(neighbours) == 0:  # a filler, which may cover a wider band
        far = far[far != neighbours[0]]
    if has_negatives or not len(far) or np.ptp(far) == 0:
        return "scores"
    least, middle = np.quantile(far, [0.01, 0.5])
    smallest_step, step, largest_step = np.quantile(neighbours, [0.1, 0.5, 0.9]) if len(neighbours) else np.zeros(3)
    if least < _LEAST_NANOMETRES or (step > middle and np.ptp(neighbours) > 0) or (not step and far.max() <= 1):
        return "scores"
    if may_be_errors and 0 < step < min(middle, _LEAST_STEP):
        raise ask_values(
            f"{source} looks like a predicted aligned error (PAE), not like contacts.", "distances", "scores"
        )
    if largest_step < 2 * smallest_step and 1.15 * step < middle:
        return "distances"
    raise ask_values(f"{source} has values that may be distances or scores.", "distances", "scores")


def matrix_scores(matrix: np.ndarray, choices: Choices, source: str) -> tuple[np.ndarray, str]:
    """Returns (L, L) scores in the upper triangle, NaN where there is none, and a note. A value of 0 is no score."""
    both = np.isfinite(matrix * matrix.T) & (matrix * matrix.T > 0)
    is_symmetric = np.allclose(matrix[both], matrix.T[both], rtol=0.05)
    may_be_errors = not choices.triangle and (not is_symmetric or 0 < np.median(matrix.diagonal()) < 1)
    matrix = _one_triangle(matrix, choices.triangle, source)
    meaning = choices.values or _meaning(matrix, bool(may_be_errors), source)
    if meaning in ("scores", "costs"):
        return np.where(matrix == 0, np.nan, matrix if meaning == "scores" else -matrix), ""
    distances = np.where((matrix > 0) & np.isfinite(matrix), matrix, np.nan)
    is_in_nanometres = meaning == "nanometres" or np.triu(distances < 1, 1).sum() > len(matrix) / 4
    return nearness(distances * (10 if is_in_nanometres else 1)), "It holds distances, so it is ranked nearest first."
