"""A protein's folder of results: `run.json`, the files that people read, and the exact arrays in `data/`."""

import re
import uuid
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from contactscope.formats.archive import MALFORMED, Arrays, Document
from contactscope.formats.result_schema import Stored, read_stored, write_stored
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.model.methods import METHODS
from contactscope.model.record import Record, Result
from contactscope.model.structure import Structure
from contactscope.pipeline.fingerprints import current_versions
from contactscope.runtime.checksums import UNKNOWN, checksum, file_checksum
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import delete, remove_leftovers, replacing
from contactscope.storage import result_files
from contactscope.storage.record_schema import decode_record, decode_target, encode_record
from contactscope.storage.run_json import RUN_JSON, DamagedFolder, add_summary, read_run_json, write_run_json

_DATA_FILE = re.compile(r"data/[0-9a-f]{16}\.zip")
MUTATIONS_FILE, MUTANTS_FILE = "mutations.csv", "mutants.csv"
"""They are removed with the scores that they were written from."""
_MODEL_FILE = re.compile(r"model_\d\.(pdb|cif)")


def is_result_folder(path: Path) -> bool:
    """Returns whether the path is one protein's result folder."""
    return (path / RUN_JSON).is_file()


class ResultFolder:
    """Reads a folder's record, and saves later states of it. To save, hold the folder's lock.

    `run.json` lists the checksum of each file as it was written, which tells the user's edits from our own files. It is
    replaced last, so after a crash it still describes the old record, whole.
    """

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        """`overwrite` is the user's word that files which ContactScope did not write may be replaced."""
        self.path = path
        self._overwrite = overwrite
        self._document: Document = {}
        self._model_files: list[str] = []
        self._data_files: dict[Result | Structure, str | None] = {}
        self.unreadable: list[Path] = []
        """The files in `data/` that are there, but damaged or closed to this user."""
        self.record: Record | None = None
        """What the folder holds."""
        try:
            self._load()
        except DamagedFolder:
            if not overwrite:
                raise
            self._document = {}
            self._model_files = []

    @property
    def parameters(self) -> Document:
        """The options of the last run that changed the folder."""
        return self._document.get("parameters", {})

    def _load(self) -> None:
        self._document = read_run_json(self.path)
        if not self._document:
            return
        read_from: dict[str, str | None] = {}

        def fetch(name: str, entry: Document) -> Stored | None:
            stored = self._stored_arrays(entry) or self._read_back(name, entry)
            read_from[name] = stored and stored.entry.get("arrays")
            return stored

        try:
            listed = self._document.get(FOLDING, {}).get("files", [])
            self._model_files = list(filter(_MODEL_FILE.fullmatch, listed))
            self.record = decode_record(self._document, fetch)
        except MALFORMED as error:
            raise DamagedFolder(self.path) from error
        self._data_files = {result: read_from[name] for name, result in self.record.results.items()}

    def _stored_arrays(self, entry: Document) -> Stored | None:
        name = entry.get("arrays") or ""
        if not _DATA_FILE.fullmatch(name):
            return None
        try:
            (self.path / name).stat()
            return Stored(entry, read_stored(self.path / name).arrays)
        except FileNotFoundError:
            return None
        except (InputError, OSError):
            self.unreadable.append(self.path / name)
            return None

    def require_readable(self) -> None:
        """Refuses to go on, without the user's word, if saving would drop arrays that may yet be restored."""
        if self.unreadable and not self._overwrite:
            raise InputError(
                f"{', '.join(map(str, self.unreadable))} cannot be read, or is cut short. Nothing was changed.",
                "Restore it, or add {overwrite:True} to go on with what the folder's text files hold.",
            )

    def _read_back(self, name: str, entry: Document) -> Stored | None:
        """Returns a result from its text files, for a folder that is older than `data/` or has lost it."""
        names = self._file_names(name)
        arrays = result_files.read_back(
            name, [self.path / name for name in names], decode_target(self._document), entry
        )
        if arrays is None:
            return None
        entry = entry | {"arrays": None, "abridged": name in METHODS}
        if not all(map(self._is_intact, names)):
            entry["fingerprint"] = entry["fingerprint"] | {"digest": UNKNOWN}
        return Stored(entry, arrays)

    def _file_names(self, result: str) -> list[str]:
        return result_files.file_names(result, self._model_files)

    def _checksum(self, name: str) -> str | None:
        file = self.path / name
        return file_checksum(file) if file.is_file() else None

    def _is_intact(self, name: str) -> bool:
        return self._checksum(name) == self._document.get("files", {}).get(name, UNKNOWN)

    def _is_foreign(self, name: str) -> bool:
        """Returns whether the file holds something that ContactScope did not write there."""
        ours = [self._document.get(key, {}).get(name) for key in ("files", "writing")]
        return self._checksum(name) not in (None, *ours)

    def edited_files(self, results: Collection[str]) -> list[str]:
        """Returns the names of these results' files that the user has changed."""
        names = [name for result in results for name in self._file_names(result)]
        return [name for name in names if name in self._document.get("files", {}) and self._is_foreign(name)]

    def protect(self, names: Collection[str]) -> None:
        """Refuses to go on, without the user's word, if one of these files is theirs."""
        name = None if self._overwrite else next(filter(self._is_foreign, names), None)
        if name:
            how = "was edited after it was written" if name in self._document.get("files", {}) else "is not this run's"
            raise InputError(
                f"{self.path / name} {how}.", "Move it away, choose another {out}, or add {overwrite:True}."
            )

    def _next_model_files(self, record: Record, model_format: str, is_requested: bool) -> list[str]:
        """Returns the models' file names. Another format is added beside those that the same models have."""
        if record.folding is None:
            return []
        kept = self._model_files if record.folding in self._data_files else []
        if kept and not is_requested:
            return kept
        asked = result_files.model_file_names(len(record.folding.models), [model_format])
        return asked if self._overwrite else list(dict.fromkeys(kept + asked))

    def _store(self, owner: Result | Structure, arrays: Arrays, data_files: dict) -> str | None:
        """Returns the name of the file that holds the arrays, which is written unless it already was."""
        if owner in self._data_files:
            data_files[owner] = self._data_files[owner]
        else:
            data_files[owner] = f"data/{uuid.uuid4().hex[:16]}.zip"
            (self.path / "data").mkdir(exist_ok=True)
            write_stored(self.path / data_files[owner], Stored({}, arrays))
        return data_files[owner]

    def _changed_texts(self, record: Record, model_files: Sequence[str], requested: Collection[str]) -> dict[str, str]:
        """Returns the files of new results; and those of the requested results that are missing or not as written."""
        texts = {}
        for result_name, result in record.results.items():
            for name in result_files.file_names(result_name, model_files):
                if result not in self._data_files or (result_name in requested and not self._is_intact(name)):
                    texts[name] = result_files.format_file(record, result_name, name)
        return texts

    def _dropped_files(self, record: Record, model_files: Sequence[str]) -> set[str]:
        held = {name for result in (self.record.results if self.record else ()) for name in self._file_names(result)}
        scored = (own for own in (self.record.predictions.values() if self.record else ()) if own.mutations is not None)
        kept = [(own.fingerprint.digest, own.fingerprint.weights) for own in record.predictions.values()]
        if any((own.fingerprint.digest, own.fingerprint.weights) not in kept for own in scored):
            held |= self._document.get("files", {}).keys() & {MUTATIONS_FILE, MUTANTS_FILE}
        return held - {name for result in record.results for name in result_files.file_names(result, model_files)}

    def _versions(self, record: Record) -> dict[str, str]:
        """Returns the folder's versions: those that it began with, for as long as it holds an earlier result."""
        keeps_earlier = any(result in self._data_files for result in record.results.values())
        old = self.record and self.record.homologs
        new = record.homologs
        keeps_alignment = old and new and old.fingerprint.versions == new.fingerprint.versions != current_versions()
        return self._document["versions"] if keeps_earlier or keeps_alignment else current_versions()

    def save(
        self, record: Record, parameters: Document, requested: Collection[str] = (), model_format: str = "pdb"
    ) -> None:
        """Makes the folder hold this record. `parameters` are the run's, for `run.json`.

        The files of the `requested` results are also written again if they are missing or not as they were written.
        """
        model_files = self._next_model_files(record, model_format, FOLDING in requested)
        texts = self._changed_texts(record, model_files, requested)
        dropped = self._dropped_files(record, model_files)
        if record is self.record and not texts and not dropped:
            return
        checksums = {name: checksum(text) for name, text in texts.items()}
        differing = {name: text for name, text in texts.items() if self._checksum(name) != checksums[name]}
        self.protect([*differing, *dropped])

        data_files: dict[Result | Structure, str | None] = {}
        document = encode_record(record, lambda owner, arrays: self._store(owner, arrays, data_files))
        add_summary(document, record, model_files)
        files = {name: digest for name, digest in self._document.get("files", {}).items() if name not in dropped}
        document |= {"versions": self._versions(record), "parameters": parameters, "files": files | checksums}
        users_own = {key: value for key, value in self._document.items() if key not in (ALIGNMENT, FOLDING, "writing")}

        self._write_texts(differing, checksums, record)
        write_run_json(self.path, users_own | document)
        self._document = users_own | document
        self._model_files = model_files
        self._data_files = data_files
        self.record = record
        self._remove(dropped)

    def save_exports(self, texts: dict[str, str]) -> None:
        """Writes further files, by their paths in the folder. Like the results' own, edited ones are protected."""
        assert self.record is not None
        self.protect(texts)
        for name in texts:
            (self.path / name).parent.mkdir(exist_ok=True)
        checksums = {name: checksum(text) for name, text in texts.items()}
        self._write_texts(texts, checksums, self.record)
        self._document["files"] = self._document.get("files", {}) | checksums
        write_run_json(self.path, self._document)

    def _write_texts(self, texts: dict[str, str], checksums: dict[str, str], record: Record) -> None:
        """Writes the files. They are announced in `run.json` first, so that after a crash they are known as ours."""
        if not texts:
            return
        empty = encode_record(Record(record.target), lambda *_: None) | {"versions": current_versions()}
        before = self._document or empty
        write_run_json(self.path, before | {"writing": before.get("writing", {}) | checksums})
        with ExitStack() as stack:  # all are written before any takes its place
            for name, text in texts.items():
                stack.enter_context(replacing(self.path / name)).write_text(text, "utf-8", newline="\n")

    def _remove(self, dropped: Collection[str]) -> None:
        """Deletes these files, and what earlier results and killed runs left behind."""
        for name in dropped:
            delete(self.path / name)
        for file in self.path.glob("data/*.zip"):
            name = f"data/{file.name}"
            if _DATA_FILE.fullmatch(name) and name not in self._data_files.values():
                delete(file)
        remove_leftovers(self.path)
        remove_leftovers(self.path / "data")
