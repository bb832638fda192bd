"""The manual, which is installed with the program so that Help needs no network."""

from pathlib import Path

FOLDER = Path(__file__).parent
PAGES = (
    "tutorial",
    "inputs",
    "projects",
    "alignments",
    "window",
    "residues-and-domains",
    "models",
    "checking",
    "ensembles",
    "restraints",
    "mutations",
    "oligomers",
    "complexes",
    "evaluation",
    "comparing",
    "contact-files",
    "files",
    "running-again",
    "command-line",
    "python",
    "methods",
    "model",
    "folding",
    "benchmarks",
    "install",
    "architecture",
)
"""In the order in which Help lists them."""
