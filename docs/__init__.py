"""The manual, which is installed with the program so that Help needs no network."""

from pathlib import Path

FOLDER = Path(__file__).parent
PAGES = (
    "tutorial",
    "install",
    "glossary",
    "inputs",
    "alignments",
    "methods",
    "window",
    "residues-and-domains",
    "folding",
    "models",
    "oligomers",
    "complexes",
    "mutations",
    "evaluation",
    "checking",
    "ensembles",
    "restraints",
    "comparing",
    "contact-files",
    "projects",
    "files",
    "running-again",
    "command-line",
    "python",
    "model",
    "benchmarks",
    "architecture",
)
"""In the order in which Help lists them."""
