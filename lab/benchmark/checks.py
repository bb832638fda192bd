"""How well `validate` finds planted register errors, leaves sound structures alone, and follows the true lDDT."""

from argparse import Namespace

import numpy as np

from contactscope.evaluation.mapping import map_own_model
from contactscope.evaluation.support import CANNOT_TELL, SUSPECT
from contactscope.model.geometry import CA, lddt
from contactscope.model.structure import Model
from contactscope.model.target import Target
from contactscope.reports.validation import Validation
from lab.benchmark.planted import LOOP, STRETCH, Planted, planted_error
from lab.benchmark.proteins import Protein, proteins
from lab.benchmark.targets import print_row

_SHIFTS = (1, -1, 2, -2, 3, -3)
_MODEL_SOURCES = ("fusion", "fusion-offline", "mi-apc")
_WRONG_LDDT = 0.4


class _Checker:
    """Checks backbones of one protein against `fusion`'s prediction."""

    def __init__(self, protein: Protein) -> None:
        prediction = protein.prediction("fusion")
        assert prediction is not None
        self._target = Target.single(protein.name, "", protein.sequence)
        self._prediction = prediction

    def __call__(self, backbone: np.ndarray) -> Validation:
        positions = np.flatnonzero(np.isfinite(backbone[:, CA, 0]))
        structure = Model(positions, backbone[positions], np.zeros(len(positions)), 0).as_structure(
            "", self._target.sequence
        )
        return Validation(self._target, self._prediction, map_own_model(structure, len(self._target)))

    def finds(self, planted: Planted) -> bool:
        """Returns whether the exact shift is reported for at least half of the stretch."""
        return any(
            shift == planted.shift and min(stop, planted.start + STRETCH) - max(start, planted.start) >= STRETCH / 2
            for start, stop, shift, _ in self(planted.backbone).register_errors
        )


def _print_register(set_name: str, members: list[Protein]) -> None:
    outcomes: dict[str, list[bool]] = {}
    for protein in members:
        check = _Checker(protein)
        rng = np.random.default_rng(0)
        outcomes.setdefault("natives with a shift", []).append(bool(check(protein.native).register_errors))
        for shift in _SHIFTS:
            for name, loop in (("found between loops", LOOP), ("found with no loops", 0)):
                if planted := planted_error(protein.native, rng, shift, loop):
                    outcomes.setdefault(name, []).append(check.finds(planted))
            if sound := planted_error(protein.native, rng, 0):
                is_flagged = bool(check(sound.backbone).register_errors)
                outcomes.setdefault("sound, with loops: a shift", []).append(is_flagged)
    for name, each in outcomes.items():
        print_row(f"{set_name}: {name}", f"{sum(each)}/{len(each)}", 100 * float(np.mean(each)))


def _print_support(set_name: str, members: list[Protein]) -> None:
    supports = []
    truths = []
    judgements = []
    of_natives = []
    correlations = []
    for protein in members:
        check = _Checker(protein)
        resolved = np.isfinite(protein.native[:, CA, 0])
        of_natives.append(check(protein.native).support.judgements[resolved])
        models = [model for method in _MODEL_SOURCES if (model := protein.model(method)) is not None]
        checked = [check(model).support for model in models]
        supports.append(np.concatenate([each.values[resolved] for each in checked]))
        judgements.append(np.concatenate([each.judgements[resolved] for each in checked]))
        truths.append(np.concatenate([lddt(model[resolved, CA], protein.native[resolved, CA]) for model in models]))
        correlations.append(np.corrcoef(supports[-1], truths[-1])[0, 1])
    support, truth, judgement, native = map(np.concatenate, (supports, truths, judgements, of_natives))
    pooled = np.corrcoef(support, truth)[0, 1]
    print_row(f"{set_name}: r, pooled and by protein", f"{pooled:.2f}", f"{np.mean(correlations):.2f}")
    for name, each in (("natives", native), (f"lDDT < {_WRONG_LDDT}", judgement[truth < _WRONG_LDDT])):
        shares = (100 * float(np.mean(each == kind)) for kind in (SUSPECT, CANNOT_TELL))
        print_row(f"{name}: % suspect, cannot tell", *shares)


def run(options: Namespace) -> None:
    """Prints each set's figures."""
    for set_name in options.sets or ("deep", "psicov"):
        members = proteins(set_name, options.every)
        _print_register(set_name, members)
        _print_support(set_name, members)
