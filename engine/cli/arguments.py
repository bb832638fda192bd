"""The commands and their options."""

import argparse
import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from contactscope import __version__
from contactscope.cli.commands import COMMANDS
from contactscope.model.contact_atoms import CONTACT_ATOMS
from contactscope.model.contact_choices import TRIANGLES, VALUES, Choices
from contactscope.model.contact_map import INTERFACE, RANGES
from contactscope.model.homologs import COLABFOLD_SERVER, LADDER_NAMES, AlignmentSource
from contactscope.model.methods import METHODS
from contactscope.model.project import DEFAULT_TIME_LIMIT
from contactscope.model.restraints import LINKERS, linker_bound
from contactscope.model.scorecard import MEASURES, Measure
from contactscope.model.target import MAX_CHAINS
from contactscope.model.tops import ROUNDINGS
from contactscope.reports.forms import CONTACT_FORMS, MODEL_FORMS, NUMBERINGS
from contactscope.runtime.errors import InputError

_DEVICES = "auto, cpu, cuda, cuda:N or mps"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See “{self.prog} --help”.")


def _number(low: float, high: float, kind: type = float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low:g} and {high:g}")
        return kind(text)

    return number


def _shard(text: str) -> slice:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text} is not I/N with I from 1 to N")
    return slice(int(match[1]) - 1, None, int(match[2]))


def _add_run_options(parser: argparse.ArgumentParser, with_methods: bool) -> None:
    add = parser.add_argument
    add(
        "input",
        metavar="INPUT",
        help="sequences, a structure, an alignment, a folder, a zip, - for a pipe, or an id to fetch from UniProt, "
        "the PDB or AlphaFold DB",
    )
    add(
        "--chain",
        action="append",
        default=[],
        metavar="ID",
        help="of a structure, or A:B for a complex; default: each protein",
    )
    add("--name", default="", help="for the protein, if INPUT has only one")
    add("--copies", type=_number(1, MAX_CHAINS, int), metavar="N", help="of each chain: 2 for a homodimer")
    add("--shard", type=_shard, default=slice(None), metavar="I/N", help="take every Nth record, from the Ith")
    _add_folder_and_source_options(parser)
    if with_methods:
        add("--method", action="append", choices=METHODS, metavar="NAME", help=f"{', '.join(METHODS)}; default: fusion")
        add("--device", default="auto", metavar="NAME", help=_DEVICES)


def _add_network_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", choices=["fusion", "fusion-offline"], default="fusion", help="default: %(default)s")
    add("--device", default="auto", metavar="NAME", help=_DEVICES)


def _add_folder_and_source_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="each protein gets a folder here")
    source = parser.add_mutually_exclusive_group().add_argument
    source(
        "--alignment",
        action="append",
        type=Path,
        default=[],
        metavar="FILE",
        help="an alignment, or a folder of them; repeat it for a complex's chains",
    )
    source("--database", default="", metavar="FILE", help="FASTA database to search, or a listed database's name")
    source(
        "--server",
        nargs="?",
        const=COLABFOLD_SERVER,
        default="",
        metavar="URL",
        help="SEND THE SEQUENCES to ColabFold's server",
    )
    add("--hhblits-database", default="", metavar="PREFIX", help="database for HHblits to search, or its name")
    add("--hhblits", default=AlignmentSource.hhblits, metavar="PROGRAM", help="path of hhblits, if it is not on PATH")
    add("--ladder", choices=LADDER_NAMES, default=AlignmentSource.ladder, help="default: %(default)s")
    add(
        "--include-weak-hits",
        action="store_true",
        help="let the last search add doubtful hits, with E-values from 0.001 to 1",
    )
    add("--min-coverage", type=_number(0, 100), metavar="PERCENT", help="drop rows that cover less")
    add("--min-identity", type=_number(0, 100), metavar="PERCENT", help="drop rows less like the protein")
    add("--max-rows", type=int, metavar="N", help="keep a random sample of the rows; 0 keeps all")
    add("--time-limit", type=_number(1e-9, 1e9), default=DEFAULT_TIME_LIMIT, metavar="SECONDS", help="for each stage")
    add("--overwrite", action="store_true", help="replace results that are out of date, different or edited")


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for a contact file that can be read in several ways").add_argument
    add("--offset", type=_number(-1e6, 1e6, int), metavar="N", help="add N to its residue numbers")
    add("--pair-columns", metavar="I,J", help="the two columns of residues, by name or by number from 1")
    add("--score-column", metavar="NAME", help="rank by this column, by name or by number from 1")
    add("--values", choices=VALUES, help="rank nearest first, in Å or nm; highest first; or lowest first")
    add("--triangle", choices=TRIANGLES, help="take this half of a matrix")
    add("--model", type=_number(1, 1e6, int), metavar="N", help="take only the Nth model in the file")


def _add_compare_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "predictions",
        nargs="+",
        metavar="[NAME=]PREDICTIONS",
        help="a batch's results, a project, or a folder of contact files or models named after their targets",
    )
    add("--natives", type=Path, metavar="FOLDER", help="structures named after their targets or domains")
    add("--out", type=Path, required=True, metavar="DIR", help="for the tables, the figures and the report")
    add("--domains", type=Path, metavar="TABLE", help="CSV with the columns target, domain, residues and group")
    add("--sequence", type=Path, metavar="FASTA", help="the targets' sequences, for files that name none; or a folder")
    add("--alignment", type=Path, metavar="FOLDER", help="the targets' alignments, for the figures against depth")
    add("--method", action="append", default=[], metavar="NAME", help="take only this of a batch's methods")
    add("--reading", action="append", default=[], metavar="NAME:OPTION=VALUE", help="such as plmc:offset=1")
    add("--overwrite", action="store_true", help="replace another comparison, or files that were edited")
    add("--json", action="store_true")
    add = parser.add_argument_group("what the table and the tests are of").add_argument
    add("--measure", choices=MEASURES, default=Measure.name, help="default: %(default)s")
    add("--range", choices=(*RANGES, INTERFACE), default=Measure.range, help="default: %(default)s")
    add("--top", default=Measure.top, metavar="L/5", help="a share of L, or a number; default: %(default)s")
    add("--group", default="", metavar="NAME", help="only the domains of this group")
    add("--missing-as-zero", action="store_true", help="count a target that a method lacks as 0 for it")
    add("--rounding", choices=ROUNDINGS, default="up", help="of L/k; default: up")


def _bound(text: str) -> float:
    return linker_bound(text) or _number(1, 200)(text)


def _named_chain(text: str) -> tuple[str, str]:
    name, equals, chain = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not NAME=ID, a protein's name in the file and its chain")
    return name, chain


def _add_link_options(parser: argparse.ArgumentParser) -> None:
    linkers = ", ".join(f"{name} ({bound:g})" for name, bound in LINKERS.items())
    add = parser.add_argument
    add("--bound", type=_bound, metavar="Å", help=f"of cross-links; or their linker: {linkers}")
    add("--assign", type=_named_chain, action="append", default=[], metavar="NAME=ID", help="a linked protein's chain")


def _add_restraints_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="cross-links as CSV or RR rows; or CYANA, XPLOR, NEF or NMR-STAR")
    add(
        "structure",
        metavar="STRUCTURE",
        help="PDB or mmCIF, a folder of models, a PDB id, a result folder or a project",
    )
    _add_link_options(parser)
    add("--tolerance", type=_number(0, 100), metavar="Å", help="past a limit, still met; default: 0.5 for NMR, else 0")
    add("--offset", type=_number(-1e6, 1e6, int), metavar="N", help="add N to the file's residue numbers")
    add("--protein", metavar="ID", help="the protein to take from a batch's folder or a project")
    add("--out", type=Path, metavar="FILE.csv", help="write a row for each restraint")
    add("--overwrite", action="store_true")
    add("--json", action="store_true")


def _add_contacts_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("structure", metavar="STRUCTURE", help="PDB or mmCIF, a folder of models, or a PDB id to fetch")
    add("--out", type=Path, required=True, metavar="FILE.csv")
    add("--chain", metavar="ID", help="or A,B for several; default: all")
    add("--atoms", choices=CONTACT_ATOMS, default="cb", help="default: %(default)s")
    add("--cutoff", type=_number(1, 1000), metavar="Å", help="default: 8, or 4.5 for heavy atoms")
    add("--min-separation", type=_number(1, 1e5, int), default=1, metavar="N", help="in the sequence; default: 1")
    add("--minus", metavar="STRUCTURE", help="another conformation, whose distances are subtracted")
    add("--overwrite", action="store_true")


def reading(options: argparse.Namespace) -> dict[str, Any]:
    """Returns what the options say about how to read a contact file, as the fields of `Choices`."""
    return {field.name: getattr(options, field.name) for field in fields(Choices)}


def build_parser() -> argparse.ArgumentParser:
    """Returns the parser of every command. It raises `InputError` for bad usage."""
    parser = _Parser(
        prog="contactscope",
        description="Protein contacts and 3D models. With no command, opens the window on any files or folders.",
    )
    parser.add_argument("--version", action="version", version=f"ContactScope {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str) -> argparse.ArgumentParser:
        summary = COMMANDS[name].summary
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("--traceback", action="store_true", help="show where an error arose")
        return sub

    _add_run_options(command("predict"), with_methods=True)
    _add_run_options(command("align"), with_methods=False)
    fold = command("fold")
    _add_run_options(fold, with_methods=True)
    fold.add_argument("--contacts", type=Path, metavar="FILE.rr", help="fold these instead of a prediction")
    fold.add_argument("--secondary", type=Path, metavar="FILE", help="PSIPRED or three-state file; folds from contacts")
    fold.add_argument("--residues", default="", metavar="21-144", help="fold this range alone")
    fold.add_argument("--seed", type=_number(0, 2**31, int), default=0)
    fold.add_argument("--format", choices=["pdb", "cif"], default="pdb")
    add = fold.add_argument
    add("--restraints", type=Path, action="append", default=[], metavar="FILE", help="cross-links or NMR restraints")
    _add_link_options(fold)
    _add_reading_options(fold)

    mutations = command("mutations")
    _add_run_options(mutations, with_methods=False)
    _add_network_options(mutations)
    add = mutations.add_argument
    add(
        "--mutants",
        action="extend",
        nargs="+",
        default=[],
        metavar="D10N,K12E|FILE",
        help="also score these, or a scan",
    )

    evaluate = command("evaluate")
    _add_reading_options(evaluate)
    add = evaluate.add_argument
    add("prediction", metavar="PREDICTION", help="contact file, model, result folder or project")
    add("native", metavar="NATIVE", help="PDB or mmCIF, or a PDB id to fetch")
    add("--sequence", type=Path, metavar="FASTA", help="the predicted sequence, if PREDICTION has none")
    add("--chain", metavar="ID", help="or A:B for a complex; default: those that match best")
    add("--residues", default="", metavar="21-44,172-216", help="score this domain only")
    add("--alignment", type=Path, metavar="FILE", help="also report the domain's M_eff")
    add("--rounding", choices=ROUNDINGS, default="up", help="of L/k; default: up")
    add("--method", metavar="NAME", help="the prediction to take from a result folder or a project; default: the first")
    add("--protein", metavar="ID", help="the protein to take from a batch's folder or a project")
    add("--json", action="store_true")

    _add_compare_options(command("compare"))

    validate = command("validate")
    add = validate.add_argument
    add("structures", nargs="+", metavar="STRUCTURE", help="PDB or mmCIF files, a folder or zip of models, or ids")
    add("--sequence", type=Path, metavar="FASTA", help="default: the first structure's")
    add("--chain", metavar="ID", help="or A:B for a complex; default: every chain")
    _add_folder_and_source_options(validate)
    _add_network_options(validate)
    add("--json", action="store_true")

    _add_restraints_options(command("restraints"))
    _add_contacts_options(command("contacts"))

    convert = command("convert")
    _add_reading_options(convert)
    add = convert.add_argument
    add("predictions", type=Path, nargs="+", metavar="PREDICTION", help="contact files, result folders or projects")
    add("--to", choices=(*CONTACT_FORMS, *MODEL_FORMS), required=True, help="the last four write a model; see --model")
    add("--out", type=Path, required=True, metavar="FILE")
    add("--sequence", type=Path, metavar="FASTA", help="the predicted sequence, if PREDICTION has none")
    add("--native", type=Path, metavar="FILE", help="for distances in the table, and the scripts' numbering")
    add(
        "--method",
        action="append",
        metavar="NAME",
        help="a prediction to take from a folder or a project; default: the first",
    )
    add("--protein", metavar="ID", help="the protein to take from a batch's folder or a project")
    add("--numbering", choices=NUMBERINGS, help="default: own for a model; else one chain counts from 1")
    add("--superpose", action="store_true", help="write a model as it lies on the native structure")
    add("--overwrite", action="store_true")

    actions = command("databases").add_subparsers(dest="action")
    actions.add_parser("list")
    add = actions.add_parser("download").add_argument
    add("name", choices=["swissprot", "uniref50", "uniref90"])
    add("--folder", type=Path, help="default: the data folder")
    add("--yes", action="store_true", help="do not ask after showing the size")
    add = actions.add_parser("add").add_argument
    add("path", type=Path, help="FASTA file, or HHblits database")
    add("--name", default="")
    actions.add_parser("remove").add_argument("name")

    command("example").add_argument("out", type=Path, metavar="DIR")
    command("doctor")
    return parser
