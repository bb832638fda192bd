"""A protein's folder of results. Runs on the same sequence and alignment add to it; a different run is refused."""

import hashlib
import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from engine import __version__
from engine.formats.alignments import format_a3m
from engine.formats.contacts import format_rr
from engine.formats.files import remove_leftovers, write_text
from engine.formats.structures import format_model
from engine.model.project import Record, Settings
from engine.model.target import Target
from engine.runtime.errors import InputError


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class ResultFolder:
    """`run.json` is written after the files that it lists, with their checksums, so it says what is finished."""

    def __init__(self, path: Path, target: Target, overwrite: bool) -> None:
        self.path, self._target, self._overwrite = path, target, overwrite
        remove_leftovers(path)
        try:
            self.run: dict[str, Any] = dict(json.loads((path / "run.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            self.run = {}
        if self.run.get("sequence", target.sequence) != target.sequence:
            self._make_way("results for another sequence")

    def _refuse_unless_asked(self, what: str) -> None:
        if not self._overwrite:
            raise InputError(f"{self.path} already holds {what}. Choose another --out, or add --overwrite.")

    def _make_way(self, what: str) -> None:
        self._refuse_unless_asked(what)
        for name in self.run.get("files", {}):
            (self.path / Path(name).name).unlink(missing_ok=True)
        self.run = {}

    def has(self, name: str) -> bool:
        """Whether the file is there as it was written."""
        file = self.path / name
        return file.is_file() and self.run.get("files", {}).get(name) == _digest(file.read_bytes())

    def has_alignment(self, key: str) -> bool:
        entry = self.run.get("alignment", {})
        return entry.get("key") == key and entry["complete"] and self.has("alignment.a3m")

    def has_method(self, name: str) -> bool:
        return (
            not self._overwrite and self.run.get("methods", {}).get(name, {}).get("complete") and self.has(f"{name}.rr")
        )

    def has_models(self, request: dict[str, Any]) -> bool:
        """Refuses to go on if there are models that were folded otherwise."""
        folding = self.run.get("folding")
        if folding and folding["request"] != request:
            self._refuse_unless_asked("models folded with other contacts or settings")
        return bool(folding and not self._overwrite and folding["complete"] and all(map(self.has, folding["files"])))

    def _write(self, texts: dict[str, str]) -> None:
        claimed = self.run.setdefault("files", {})
        for name, text in texts.items():
            file = self.path / name
            if name not in claimed and file.exists() and file.read_bytes() != text.encode():
                self._refuse_unless_asked(f"a {name} that this run did not write")
        claimed.update(dict.fromkeys(texts, "unfinished"))
        self._save()
        for name, text in texts.items():
            write_text(self.path / name, text)
            claimed[name] = _digest(text.encode())

    def _save(self, record: Record | None = None) -> None:
        if record:
            self.run["seconds"] = self.run.get("seconds", {}) | {
                name: round(each, 3) for name, each in record.seconds.items()
            }
        write_text(self.path / "run.json", json.dumps(self.run, indent=1, ensure_ascii=False) + "\n")

    def write_alignment(self, record: Record, settings: Settings, key: str) -> None:
        homologs, target = record.homologs, self._target
        assert homologs is not None
        letters, old = _digest(homologs.alignment.letters.tobytes()), self.run.get("alignment")
        if old and old["letters"] != letters:
            self._make_way(f"results from another alignment ({old['source']})")
        libraries = {name: version(name) for name in ("torch", "numpy", "pyhmmer")}
        self.run |= {
            "id": target.id,
            "header": target.header,
            "sequence": target.sequence,
            "parameters": asdict(settings),
        }
        self.run["versions"] = {"contactscope": __version__, "python": platform.python_version(), **libraries}
        self._write({"alignment.a3m": format_a3m(homologs.alignment)})
        if not old or old["letters"] != letters or homologs.rungs or not old["rungs"]:  # a search's report is kept
            self.run["alignment"] = {
                "source": homologs.source,
                "rung": homologs.source if homologs.rungs else None,
                "rows": homologs.alignment.rows,
                "m_eff": round(homologs.m_eff, 1),
                "complete": homologs.complete,
                "notes": homologs.notes,
                "key": key,
                "letters": letters,
                "depth": homologs.alignment.depth.tolist(),
                "rungs": [asdict(rung) for rung in homologs.rungs],
            }
        self._save(record)

    def write_method(self, record: Record, name: str, settings: Settings) -> None:
        methods = self.run.setdefault("methods", {})
        if result := record.contacts.get(name):
            self._write({f"{name}.rr": format_rr(result, record.target)})
            methods[name] = {"complete": result.complete, "parameters": result.parameters, "notes": result.notes}
            methods[name] |= {"time_limit": settings.time_limit, "device": settings.device}
            if result.local:
                methods[name] |= {"expected_precision": result.expected_precision, "secondary": result.local.states}
        elif not self.has(f"{name}.rr"):
            methods[name] = {"complete": False, "error": record.failures[name]}
        self._save(record)

    def write_models(self, record: Record, request: dict[str, Any]) -> None:
        folding, suffix = record.folding, request["format"]
        assert folding is not None
        texts = {
            f"model_{rank}.{suffix}": format_model(model, record.target.sequence, suffix == "cif")
            for rank, model in enumerate(folding.models, 1)
        }
        for outdated in set(self.run.pop("folding", {}).get("files", ())) - set(texts):
            (self.path / Path(outdated).name).unlink(missing_ok=True)
            self.run["files"].pop(outdated, None)
        self._write(texts)
        models = [
            {"confidence": round(float(each.confidence.mean()), 1), "satisfied": round(each.satisfied, 1)}
            for each in folding.models
        ]
        self.run["folding"] = folding.parameters | {
            "request": request,
            "files": list(texts),
            "models": models,
            "notes": folding.notes,
        }
        self._save(record)
