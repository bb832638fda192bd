"""Between copies of a chain: precision, which chains are called oligomers, and the DockQ of symmetric models."""

from argparse import Namespace
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from contactscope.evaluation.assemblies import distances_to_copies, with_its_copies
from contactscope.evaluation.complexes import map_target
from contactscope.evaluation.dockq import ACCEPTABLE_DOCKQ
from contactscope.folding.fold import fold
from contactscope.formats.structures.reading import read_structure
from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import INTERFACE_TOPS, ContactMap
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.homologs import Homologs
from contactscope.model.pairing import side_by_side
from contactscope.model.record import Record
from contactscope.model.structure import Chain, Folding, Placement, Structure
from contactscope.model.target import Target
from contactscope.pipeline.complexes import with_copies
from contactscope.pipeline.predict import Predictor
from contactscope.reports.scores import evaluator_of, score_own_models
from contactscope.runtime.job import Job
from lab.benchmark.cache import cache_file, cached_folding, cached_prediction
from lab.benchmark.targets import Case, print_row, table
from lab.data.extra_chains import ExtraChain, extra_chains


@dataclass(frozen=True, eq=False)
class Oligomer:
    """One chain with its alignment and its native assembly. It may be a monomer."""

    set: str
    target: Target
    alignment: Alignment
    native: Structure
    copies: int

    @cached_property
    def distances(self) -> np.ndarray:
        """(L, L) the least CB-CB distance to another copy."""
        return distances_to_copies(map_target(self.native, self.target), self.target.sequence)

    def prediction(self, method: str) -> ContactMap:
        """Returns the method's result for the chain alone."""
        predictor = Predictor(Homologs(self.alignment, 0, ""), Job())
        file = cache_file(self.set, self.target.id, method)
        result = cached_prediction(file, method, lambda: predictor.required(method))
        assert result is not None
        return result

    def precision(self, method: str) -> list[float]:
        """Returns the percent right at top 10 and 50, by CB; and at top 10 by any heavy atoms, if it has them."""
        pairs = self.prediction(method).between_copies.pairs
        pairs = pairs[~np.isnan(self.distances[*pairs.T])]
        is_right = self.distances[*pairs.T] < CONTACT_DISTANCE
        anchor, copies = with_its_copies(map_target(self.native, self.target), self.target.sequence)
        by_heavy_atoms = [
            any((cdist(anchor.atoms[i], copy.atoms[j]) < CONTACT_DISTANCE).any() for copy in copies for i, j in both)
            for both in zip(pairs[: INTERFACE_TOPS[0]], pairs[: INTERFACE_TOPS[0], ::-1], strict=True)
        ]
        return [100 * float(np.mean(hits)) for hits in (*(is_right[:top] for top in INTERFACE_TOPS), by_heavy_atoms)]

    def folded(self, method: str) -> Record:
        """Returns the record of all its copies, with their models."""
        target = Target.joined(self.target.id, "", self.target.chains * self.copies)
        contacts = with_copies(self.prediction(method), side_by_side(target, []))

        def compute() -> Folding:
            assert contacts.local is not None
            return fold(target.sequence, contacts, contacts.local, Job())

        return Record(target, folding=cached_folding(self.set, target.id, method, compute)).with_native(self.native)

    def dockq(self, method: str) -> float:
        """Returns that of the first model."""
        record = self.folded(method)
        evaluator = evaluator_of(record)
        assert evaluator is not None
        docking = score_own_models(evaluator, record)[0].docking
        return docking.dockq if docking else 0


def _of_assembly(split: str, chain: ExtraChain) -> Oligomer:
    """Only the copies that touch the chain are known, so a larger assembly counts as that many."""
    assert chain.operators is not None
    resolved = np.flatnonzero(chain.quality)
    sequence = "".join(chain.sequence[position] for position in resolved)
    molecule = Chain("A", sequence, resolved + 1, " " * len(resolved), chain.backbone[resolved].astype(float))
    assembly = tuple(Placement("A", tuple(matrix.ravel().tolist())) for matrix in (np.eye(3, 4), *chain.operators))
    native = Structure(chain.id, (molecule,), assemblies=(assembly,))
    return Oligomer(
        f"assemblies-{split}", Target.single(chain.id, "", chain.sequence), chain.alignment, native, len(assembly)
    )


def oligomers(set_name: str) -> list[Oligomer]:
    """Returns those of "homodimers", or of the split "valid" or "test" of `assemblies`."""
    if set_name != "homodimers":
        return [_of_assembly(set_name, chain) for chain in extra_chains("assemblies", set_name)]
    cases = [Case(set_name, row["name"], "", "") for row in table("homodimers/targets.tsv")]
    natives = [read_structure(case.folder / "native.pdb.gz") for case in cases]
    return [
        Oligomer(set_name, Target.single(case.name, "", case.target.sequence), case.homologs.alignment, native, 2)
        for case, native in zip(cases, natives, strict=True)
    ]


def _print_set(members: list[Oligomer], method: str) -> None:
    print_row(f"{members[0].set}, {method}", "L", "top 10", "top 50", "heavy 10", "expected", "100 DockQ")
    rows = []
    is_called = np.array([member.prediction(method).binds_itself for member in members])
    is_oligomer = np.array([member.copies > 1 for member in members])
    for member in (member for member in members if member.copies > 1):
        expected = member.prediction(method).oligomers[0].expected_precision["10"]
        is_folded = member.set == "homodimers"
        rows.append([*member.precision(method), expected, 100 * member.dockq(method) if is_folded else np.nan])
        print_row(member.target.id, len(member.target), *rows[-1])
    print_row(f"mean of {len(rows)}", "", *np.mean(rows, 0))
    for kind, is_kind in (("oligomers", is_oligomer), ("monomers", ~is_oligomer)):
        print_row(f"{kind} that are called oligomers", f"{is_called[is_kind].sum()}/{is_kind.sum()}")
    if np.isfinite(dockq := np.array(rows)[:, -1]).all():
        is_acceptable = dockq >= 100 * ACCEPTABLE_DOCKQ
        of_called = is_acceptable[is_called[is_oligomer]]
        print_row(
            "acceptable: of all, of those called", *(f"{own.sum()}/{len(own)}" for own in (is_acceptable, of_called))
        )


def run(options: Namespace) -> None:
    """Prints a table for each set and method."""
    for set_name in options.sets or ("homodimers", "test"):
        for method in options.methods or ("fusion",):
            _print_set(oligomers(set_name)[:: options.every], method)
