"""What releases 1.0 and 1.1 computed with. They kept no fingerprints, so their results are given these."""

from contactscope.model.fingerprint import FOLDING, Fingerprint
from contactscope.model.homologs import AlignmentSource
from contactscope.model.methods import methods_behind
from contactscope.pipeline.fingerprints import FILE_INPUTS, source_inputs
from contactscope.runtime.checksums import UNKNOWN

_WEIGHTS = {
    "attention-projection": "00309c1255fdc5be",
    "construct": "e710b52adea6dc21",
    "epsilon": "6d54b79a8234866b",
    "fusion-large": "721e35ee4fad4dce",
    "fusion-offline": "243441af069b5124",
    "fusion": "336ff781a0a4f2f6",
    "novel": "40f040076a6d31a5",
    "potentials": "db5f60696e05a6c3",
}
_NETWORKS = {
    "fusion": ("attention-projection", "fusion", "fusion-large", "fusion-offline"),
    "fusion-offline": ("fusion-offline",),
}
"""The files that these methods read then. The other methods' files have the same names today."""


def program_fingerprint(method_name: str, versions: dict[str, str]) -> Fingerprint:
    """Returns the revisions and weights behind a method's result. Only `fusion` changed between the two releases."""
    methods = methods_behind(method_name)
    revisions = {method.name: 1 for method in methods}
    if method_name == "fusion" and versions.get("contactscope", "").startswith("1.0."):
        revisions["fusion"] = 0
    names = [name for method in methods for name in _NETWORKS.get(method.name, method.weights)]
    weights = {name: _WEIGHTS[name] for name in names if name in _WEIGHTS}
    return Fingerprint(revisions=revisions, weights=weights, versions=versions)


def folding_fingerprint(
    contacts: str, residues: str, secondary: str, seed: int, upstream: dict[str, str], versions: dict[str, str]
) -> Fingerprint:
    """Returns the fingerprint of models that were folded with these choices."""
    inputs = {
        "choice of contacts": contacts,
        "range of residues": residues,
        "secondary structure": secondary,
        "seed": str(seed),
    }
    return Fingerprint(inputs=inputs, upstream=upstream, revisions={FOLDING: 1}, versions=versions)


def unchecked_inputs(source: AlignmentSource) -> dict[str, str]:
    """Returns the source's inputs with its files' checksums unknown, so that the next run reads them again."""
    return {name: UNKNOWN if name in FILE_INPUTS else value for name, value in source_inputs(source).items()}
