"""Amino-acid codes and properties."""

import numpy as np

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
GAP = 20
"""The code of a gap, and of any residue outside the twenty."""
STATES = 21
OTHER_RESIDUE_NAMES = {
    **dict.fromkeys(["HID", "HIE", "HIP", "HSD", "HSE", "HSP"], "H"),
    **{"CYX": "C", "CYM": "C", "ASH": "D", "GLH": "E", "LYN": "K", "LSN": "K", "ARN": "R", "MSE": "M"},
}
"""Force fields' names, and selenomethionine's."""

_CODES = np.full(256, GAP, np.uint8)
_CODES[list(AMINO_ACIDS.encode())] = np.arange(20)

# Kyte & Doolittle (1982), J Mol Biol 157:105.
HYDROPATHY = np.array(
    [1.8, -4.5, -3.5, -3.5, 2.5, -3.5, -3.5, -0.4, -3.2, 4.5, 3.8, -3.9, 1.9, 2.8, -1.6, -0.8, -0.7, -0.9, -1.3, 4.2]
)
# Cubic ångströms; Zamyatnin (1972), Prog Biophys Mol Biol 24:107.
VOLUME = np.array([89, 173, 114, 111, 109, 144, 138, 60, 153, 167, 167, 169, 163, 190, 113, 89, 116, 228, 194, 140.0])
CHARGE = np.array([(letter in "KR") - (letter in "DE") for letter in AMINO_ACIDS], float)


def encode_letters(letters: np.ndarray) -> np.ndarray:
    """Returns the codes 0-20 of upper-case ASCII bytes, in the same shape."""
    return _CODES[letters]


def encode(sequence: str) -> np.ndarray:
    """Returns (L,) the codes 0-20 of an upper-case sequence."""
    return encode_letters(np.frombuffer(sequence.encode(), np.uint8))


def differ(codes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Returns where two arrays of codes have different amino acids. A gap or an unknown residue differs from none."""
    return (codes != others) & (codes != GAP) & (others != GAP)


def state_counts(codes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Returns (L, 21) the count of each state in each column of (rows, L) codes, by the rows' weights if given."""
    return np.stack([np.bincount(column, weights, STATES) for column in codes.T])
