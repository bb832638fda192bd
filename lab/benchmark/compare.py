"""`compare` on the peers' files of `deep`: whether it gives `peers.tsv` and SciPy's tests, and how it scales."""

import shutil
import tempfile
from argparse import Namespace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy import stats

import contactscope as cs
from contactscope.formats.contacts.reading import read_contacts
from contactscope.formats.structures.model_files import format_backbone
from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.structure import Model
from lab.benchmark.targets import Case, cases, table
from lab.benchmark.timing import contactscope

PEERS = ("ccmpred", "esm2-650m", "freecontact", "metapsicov", "psicov")
_FORMS = ("the peers' own lists", "lists of all pairs", "lists, and a model of each")


def _agreement() -> None:
    folder = cases("deep")[0].folder.parent
    comparison = cs.compare(folder, natives=folder)
    published = [row for row in table("peers.tsv") if row["set"] == "deep"]
    for top in ("L/5", "L/2", "L"):
        ours = {row["target"]: row for row in comparison.by(top=top).table()}
        worst = max(abs(ours[row["target"]][row["peer"]] - float(row[top])) for row in published)
        print(f"Top {top}: {len(published)} values are within {worst:.3f} of peers.tsv")
    rows = comparison.table()
    ratios = []
    for test in comparison.report["tests"]:
        first, second = (np.array([row[method] for row in rows]) for method in test["methods"])
        ratios.append(test["t_test_p"] / stats.ttest_rel(first, second).pvalue)
        ratios.append(test["wilcoxon_p"] / stats.wilcoxon((first - second).round(9)).pvalue)
    print(f"{len(ratios)} p-values are {min(ratios):.6f} to {max(ratios):.6f} of SciPy's")


def _all_pairs(case: Case, peer: str) -> str:
    """Returns the peer's list, followed by every other pair, as programs such as FreeContact write it."""
    scores = read_contacts(case.folder / "peers" / f"{peer}.rr.gz", case.target).prediction.matrix()
    scores += np.random.default_rng(0).random(scores.shape) * 1e-3
    pairs = np.argwhere(np.triu(np.ones_like(scores), MIN_SEPARATION))
    return "".join(f"{i + 1} {j + 1} 0 8 {scores[i, j]:.5f}\n" for i, j in pairs.tolist())


def _shaken_native(case: Case, seed: int) -> str:
    native = case.evaluator.native
    positions = np.flatnonzero(native.resolved)
    drift = np.random.default_rng(seed).normal(0, 0.3, (len(positions), 1, 3)).cumsum(0)
    return format_backbone(
        Model(positions, native.backbone[positions] + drift, np.zeros(len(positions)), 0), case.target
    )


def _write_originals(folder: Path, form: str) -> None:
    for case in cases("deep"):
        for part in (*PEERS, "natives"):
            (folder / case.name / part).mkdir(parents=True)
        shutil.copy(case.folder / "native.pdb.gz", folder / case.name / "natives" / "x.pdb.gz")
        shutil.copy(case.folder / "target.fasta", folder / case.name / "natives" / "x.fasta")
        for seed, peer in enumerate(PEERS):
            own = folder / case.name / peer
            if form == _FORMS[1]:
                (own / "x.rr").write_text(_all_pairs(case, peer))
            else:
                shutil.copy(case.folder / "peers" / f"{peer}.rr.gz", own / "x.rr.gz")
            if form == _FORMS[2]:
                (own / "x.pdb").write_text(_shaken_native(case, seed))


def write_study(folder: Path, form: str, targets: int) -> Path:
    """Returns a folder with the natives and a folder for each peer. `deep`'s targets repeat under new names."""
    _write_originals(folder / "originals", form)
    for number, original in enumerate(islice(cycle(sorted((folder / "originals").iterdir())), targets)):
        for file in original.glob("*/x.*"):
            copy = folder / "study" / file.parent.name / f"T{number:04}{file.name.removeprefix('x')}"
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    return folder / "study"


def run(options: Namespace) -> None:
    """Prints the agreement, and then the whole command's time and memory."""
    _agreement()
    print("\n| Five methods' files | Targets | Seconds | GB |\n|---|---|---|---|")
    for form in _FORMS:
        for targets in (100, 1000):
            with tempfile.TemporaryDirectory() as folder:
                study = write_study(Path(folder), form, targets)
                cost = contactscope("compare", study, "--natives", study / "natives")
            print(f"| {form} | {targets:,} | {cost.seconds:.1f} | {cost.gigabytes:.2f} |", flush=True)
