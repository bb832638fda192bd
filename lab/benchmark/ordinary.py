"""Proteins of ordinary size on two AVX2 cores, as whole processes, against ESM-2's own contact head and jackhmmer."""

import re
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

from contactscope.predictors.fusion.download import language_model_folder
from contactscope.resources import EXAMPLE_SEQUENCE
from contactscope.runtime.job import Job
from lab.benchmark.targets import print_row
from lab.benchmark.timing import contactscope, hold_to_a_laptop, timed
from lab.data.chains import Chain, chains

_PROTEINS = 5
_LENGTHS = range(300, 501)
_FEWEST_ROWS = 2400
_PREDICT_CONTACTS = """
import sys, torch
from transformers import EsmForMaskedLM
from transformers.models.esm.configuration_esm import get_default_vocab_list
model = EsmForMaskedLM.from_pretrained(sys.argv[1], attn_implementation="eager").eval()
tokens = torch.tensor([[get_default_vocab_list().index(token) for token in ["<cls>", *sys.argv[2], "<eos>"]]])
with torch.no_grad():
    model.predict_contacts(tokens, torch.ones_like(tokens))
"""


def _proteins() -> list[Chain]:
    """Returns deeply aligned chains, shortest first. They are only timed, so they may be training chains."""
    deep = [chain for chain in chains("train") if len(chain) in _LENGTHS and chain.alignment.rows >= _FEWEST_ROWS]
    return sorted(deep[:: len(deep) // (2 * _PROTEINS)][: 2 * _PROTEINS : 2], key=len)


def _prediction_seconds(chain: Chain, fasta: Path) -> list[float]:
    rows = fasta.with_suffix(".aln")
    rows.write_text("".join(f"{chain.alignment.row(row)}\n" for row in range(chain.alignment.rows)))
    peer = timed(sys.executable, "-c", _PREDICT_CONTACTS, language_model_folder(Job()), chain.sequence)
    return [
        contactscope("predict", fasta, "--alignment", rows, home=fasta.parent).seconds,
        contactscope("predict", fasta, home=fasta.parent).seconds,
        peer.seconds,
    ]


def _search_seconds(chain: Chain, fasta: Path, database: Path) -> list[float]:
    """Returns both times, and how many sequences jackhmmer finds, and how many of those the alignment has."""
    folder = fasta.parent
    own = contactscope("align", fasta, "--database", database, out=folder, home=folder)
    peer = timed("jackhmmer", "--cpu", 2, "--noali", "-N", 5, "-A", folder / "peer.sto", fasta, database)
    found = set(re.findall(r">(\S+)/", (folder / chain.id / "alignment.a3m").read_text()))
    theirs = set(re.findall(r"^([^#\s]+)/\d+-\d+", (folder / "peer.sto").read_text(), re.MULTILINE))
    return [own.seconds, peer.seconds, len(theirs), len(theirs & found)]


def _use_each_once(home: Path, database: Path | None) -> None:
    """Has both programs read their files, and the database prepared, as they are from a user's second protein on."""
    contactscope("predict", EXAMPLE_SEQUENCE, *(("--database", database) if database else ()), home=home)
    timed(sys.executable, "-c", _PREDICT_CONTACTS, language_model_folder(Job()), "MKTAYIAK")


def run(options: Namespace) -> None:
    """Prints each protein's seconds, and the ratios of their sums. With `--database`, it times `align` too."""
    hold_to_a_laptop()
    searches = ("align", "jackhmmer", "its hits", "found") if options.database else ()
    print_row("two cores, AVX2", "aligned", "alone", "ESM-2", *searches)
    table = []
    with tempfile.TemporaryDirectory() as folder:
        _use_each_once(Path(folder), options.database)
        for chain in _proteins()[:: options.every]:
            fasta = Path(folder, f"{chain.id}.fasta")
            fasta.write_text(f">{chain.id}\n{chain.sequence}\n")
            table.append(_prediction_seconds(chain, fasta))
            table[-1] += _search_seconds(chain, fasta, options.database) if options.database else []
            print_row(f"{chain.id}, {len(chain)} x {chain.alignment.rows:,}", *table[-1])
    aligned, alone, peer, *search = np.sum(table, 0)
    print_row(
        "ratios", f"{aligned / peer:.2f}", f"{alone / peer:.2f}", "", f"{search[0] / search[1]:.2f}" if search else ""
    )
