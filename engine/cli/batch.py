"""`align`, `predict` and `fold`: each record in turn, going on past a bad one and resuming finished work."""

import hashlib
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.cli.console import Console
from engine.formats.alignments import read_alignment
from engine.formats.contacts import read_contacts
from engine.formats.fasta import BadRecord, read_sequences
from engine.formats.secondary import read_secondary
from engine.model.project import Homologs, Record, SearchSettings, Settings
from engine.model.target import Target
from engine.pipeline.homologs import HomologFinder, source_key
from engine.pipeline.output import ResultFolder
from engine.runtime.errors import InputError, exit_status, explain
from engine.runtime.folders import exclusive
from engine.search.databases import locate


def _settings(options: Namespace) -> Settings:
    search = SearchSettings(
        alignment=options.alignment,
        database=locate(options.database),
        hhblits_database=locate(options.hhblits_database),
        hhblits=options.hhblits,
        server=options.server,
        ladder=options.ladder,
        include_weak_hits=options.include_weak_hits,
        min_coverage=options.min_coverage / 100,
        min_identity=options.min_identity / 100,
    )
    for file in filter(None, (search.alignment, search.database)):
        if not Path(file).is_file():
            raise InputError(f"{file}: there is no such file. Check the path.")
    if search.hhblits_database and (search.alignment or search.server):
        raise InputError("--hhblits-database goes with --database or alone, not with --alignment or --server.")
    if options.command == "align":
        if not search.searches and not search.alignment:
            raise InputError("align needs somewhere to search. Give --database, --hhblits-database or --server.")
        return Settings(search, (), options.time_limit)
    given = getattr(options, "contacts", None)
    methods = tuple(dict.fromkeys(options.method or ([] if given else Settings.methods)))
    return Settings(search, methods, options.time_limit, options.device, getattr(options, "seed", 0))


class _RecordRun:
    def __init__(self, target: Target, options: Namespace, settings: Settings) -> None:
        self.target, self.options, self.settings, self.console = target, options, settings, Console(target.id)
        folds = options.command == "fold"
        self.contacts = read_contacts(options.contacts, target)[0] if folds and options.contacts else None
        self.states = read_secondary(options.secondary, target) if folds and options.secondary else None

    def _say(self, summary: str, notes: tuple[str, ...]) -> None:
        for line in (summary, *notes):
            self.console.say(line)

    def _aligned(self, folder: ResultFolder, finder: HomologFinder) -> Record:
        search = self.settings.search
        key, adopts = source_key(self.target, search), self.contacts and not (search.searches or search.alignment)
        if folder.has_alignment(key) or (adopts and folder.has("alignment.a3m")):
            alignment, entry = read_alignment(folder.path / "alignment.a3m", self.target), folder.run["alignment"]
            return Record(self.target, search, Homologs(alignment, entry["m_eff"], entry["source"]))
        record = finder.align(Record(self.target), self.console.job)
        folder.write_alignment(record, self.settings, key)
        assert record.homologs is not None
        for rung in record.homologs.rungs:
            outcome = f"skipped, {rung.skipped}" if rung.skipped else f"{rung.rows:,} rows, M_eff {rung.m_eff:,.0f}"
            self.console.say(f"  {rung.name}: {outcome}")
        found = record.homologs
        self._say(
            f"alignment from {found.source}: depth {found.alignment.rows:,}, M_eff {found.m_eff:,.0f}", found.notes
        )
        return record

    def _fold_request(self) -> dict[str, Any]:
        source = (
            self.settings.methods[0]
            if self.contacts is None
            else hashlib.sha256(self.options.contacts.read_bytes()).hexdigest()
        )
        chosen = {name: getattr(self.options, name) for name in ("residues", "seed", "format")}
        return {"contacts": source, "secondary": self.states, **chosen}

    def run(self, finder: HomologFinder) -> list[Exception]:
        """Returns the errors of the methods that failed."""
        path, settings = self.options.out / self.target.id, self.settings
        with exclusive(path):
            folder = ResultFolder(path, self.target, self.options.overwrite)
            record = self._aligned(folder, finder)
            wanted = [name for name in settings.methods if not folder.has_method(name)]
            folds = self.options.command == "fold" and not folder.has_models(self._fold_request())
            if not wanted and not folds:
                self.console.say(f"finished, in {path}")
                return []
            from engine.pipeline.predict import Predictor, folded_span  # loads torch

            if folds:
                folded_span(self.options.residues, len(self.target))
            predictor = Predictor(record, settings, self.console.job)
            for name in predictor.run(wanted):
                folder.write_method(predictor.record, name, settings)
                if result := predictor.record.contacts.get(name):
                    expected = " and ".join(
                        f"{value:.0f}% at top {top}" for top, value in result.expected_precision.items()
                    )
                    outlook = f"; expected long-range precision {expected}" if expected else ""
                    self._say(f"wrote {path / name}.rr{outlook}", result.notes)
            if folds and (self.contacts or settings.methods[0] not in predictor.errors):
                predictor.fold(
                    self.contacts or predictor.required(settings.methods[0]), self.options.residues, self.states
                )
                folder.write_models(predictor.record, self._fold_request())
                assert predictor.record.folding is not None
                self._say(f"wrote five models to {path}", predictor.record.folding.notes)
            return [predictor.errors[name] for name in wanted if name in predictor.errors]


def run_batch(options: Namespace) -> int:
    entries, settings = read_sequences(options.sequences)[options.shard], _settings(options)
    if settings.device != "auto":
        from engine.runtime.devices import choose_device  # loads torch

        settings = replace(settings, device=str(choose_device(settings.device)))
    targets = [entry for entry in entries if isinstance(entry, Target)]
    unstarted = [each for each in targets if not (options.out / each.id / "alignment.a3m").exists()]
    finder, statuses = HomologFinder(settings, unstarted), set()
    for entry in entries:
        try:
            if isinstance(entry, BadRecord):
                raise InputError(entry.problem)
            errors = _RecordRun(entry, options, settings).run(finder)
        except OSError:
            raise  # a full or read-only disk would fail every record
        except Exception as error:
            errors = [error]
        for failure in errors:
            if options.traceback:
                raise failure
            Console().error(
                (f"{entry.id}: " if len(entries) > 1 and isinstance(entry, Target) else "") + explain(failure)
            )
            statuses.add(exit_status(failure))
    return min(statuses, default=0)
