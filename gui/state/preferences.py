"""What is remembered between launches."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from PySide6.QtCore import QSettings

from engine.model.project import SearchSettings, Settings
from engine.pipeline.methods import METHODS
from engine.runtime.folders import data_folder
from resources import EXAMPLE_DATABASE

_RECENT = 8


def store() -> QSettings:
    return QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)


def reusable(settings: Settings) -> Settings:
    """Without what belongs to one protein, and without the server: new sequences never go there by default."""
    database = "" if settings.search.database == str(EXAMPLE_DATABASE) else settings.search.database
    return replace(settings, search=replace(settings.search, alignment="", server="", database=database))


def remember_settings(settings: Settings) -> None:
    store().setValue("settings", json.dumps(asdict(reusable(settings))))


def remembered_settings() -> Settings:
    try:
        saved = json.loads(str(store().value("settings")))
        methods = tuple(name for name in saved["methods"] if name in METHODS)
        return Settings(**saved | {"search": SearchSettings(**saved["search"]), "methods": methods})
    except (ValueError, TypeError, KeyError):
        return Settings()


def recent_files() -> list[Path]:
    return [Path(line) for line in str(store().value("recent", "")).splitlines()]


def remember_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    store().setValue("recent", "\n".join(map(str, list(paths)[:_RECENT])))
