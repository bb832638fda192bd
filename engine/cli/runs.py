"""`align`, `predict`, `fold` and `mutations`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from contactscope.cli.arguments import reading
from contactscope.cli.console import Console
from contactscope.model.contact_choices import Choices
from contactscope.model.project import Settings
from contactscope.model.record import Record
from contactscope.runtime.errors import exit_status
from contactscope.tasks.copies import entry_with_copies
from contactscope.tasks.folders import Order, run_batch
from contactscope.tasks.paths import input_path
from contactscope.tasks.read import chain_names, starting_entries
from contactscope.tasks.running import FoldChoice, usable_device
from contactscope.tasks.sources import choose_source


def order_of(options: Namespace, console: Console, methods: Sequence[str] = ()) -> Order:
    """Returns what the options ask of every protein's folder."""
    homologs = choose_source(
        alignments=options.alignment,
        database=options.database,
        server=options.server,
        hhblits_database=options.hhblits_database,
        hhblits=options.hhblits,
        ladder=options.ladder,
        include_weak_hits=options.include_weak_hits,
        min_coverage=options.min_coverage,
        min_identity=options.min_identity,
        max_rows=options.max_rows,
    )
    return Order(
        out=options.out,
        homologs=homologs,
        methods=tuple(dict.fromkeys(methods)),
        time_limit=options.time_limit,
        device=usable_device(getattr(options, "device", "auto"), console.job),
        overwrite=options.overwrite,
    )


def _run(order: Order, options: Namespace, console: Console) -> int:
    """Runs this shard's part of the input, and goes on past a bad record. Returns the exit status."""
    path = input_path(options.input, console.job)
    entries = starting_entries([path], console.job, chain_names(options.chain), options.name)[options.shard]
    if options.copies:
        entries = [entry_with_copies(entry, options.copies) for entry in entries]
    statuses = set()
    for entry, errors in run_batch(entries, order, console.job_for):
        for error in errors:
            if options.traceback:
                raise error
            console.error(error, entry.target.id if len(entries) > 1 and isinstance(entry, Record) else "")
            statuses.add(exit_status(error))
    return min(statuses, default=0)


def align(options: Namespace, console: Console) -> int:
    """Writes each protein's alignment."""
    return _run(order_of(options, console), options, console)


def predict(options: Namespace, console: Console) -> int:
    """Writes each protein's predictions."""
    return _run(order_of(options, console, options.method or Settings.methods), options, console)


def fold(options: Namespace, console: Console) -> int:
    """Writes each protein's models."""
    methods = options.method or (() if options.contacts else Settings.methods)
    choice = FoldChoice(
        contacts=options.contacts,
        reading=Choices(**reading(options)),
        residues=options.residues,
        secondary=options.secondary,
        seed=options.seed,
        restraints=tuple(options.restraints),
        bound=options.bound,
        assign=dict(options.assign),
    )
    order = replace(order_of(options, console, methods), fold=choice, model_format=options.format)
    return _run(order, options, console)


def mutations(options: Namespace, console: Console) -> int:
    """Writes each protein's table of mutations."""
    return _run(replace(order_of(options, console, [options.method]), mutants=tuple(options.mutants)), options, console)
