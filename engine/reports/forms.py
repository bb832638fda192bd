"""The one list of the forms in which results are written. Their code is imported on first use."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple


class Form(NamedTuple):
    """One form, with its menu title and the end of its file's name."""

    title: str
    ending: str
    function: str

    @property
    def format(self) -> Callable[..., str]:
        """The function that returns its text."""
        return resolve_name(f"contactscope.reports.{self.function}")


CONTACT_FORMS = {
    "rr": Form("CASP RR", ".rr", "contact_exports:as_rr"),
    "rmode1": Form("CASP RR, RMODE 1", ".rr", "contact_exports:as_rmode1"),
    "rmode2": Form("CASP RR, RMODE 2 (distances)", ".rr", "contact_exports:as_rmode2"),
    "csv": Form("Table of contacts", ".csv", "contact_exports:as_table"),
    "matrix": Form("Matrix", ".mat", "contact_exports:as_matrix"),
    "pymol": Form("PyMOL script", ".pml", "contact_exports:as_pymol"),
    "chimerax": Form("ChimeraX script", ".cxc", "contact_exports:as_chimerax"),
    "html": Form("HTML report", ".html", "html:format_report"),
}
"""Each takes the record, the prediction to write and the rounding rule."""

MODEL_FORMS = {
    "pdb": Form("Model as PDB", ".pdb", "model_exports:as_pdb"),
    "cif": Form("Model as mmCIF", ".cif", "model_exports:as_mmcif"),
    "mr": Form("Model for molecular replacement", "-search.pdb", "model_exports:as_search_model"),
    "pae": Form("Model's expected errors", "-pae.json", "model_exports:as_aligned_error"),
}
"""Each takes the record and the model to write."""

NUMBERINGS = ("own", "native")
