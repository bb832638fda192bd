"""Measures the product beside its peers: `python -m lab.benchmark`."""

SETS = ("deep", "casp13", "casp12", "psicov")
COMPLEX_SETS = ("complexes", "complexes-valid")
