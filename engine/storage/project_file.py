"""A project on disk: one archive with its records, settings, view and comparison."""

from dataclasses import replace
from pathlib import Path

from contactscope.formats.archive import Document, reading_archive, writing_archive
from contactscope.formats.result_schema import Stored, decode_source, encode_source
from contactscope.model.project import Display, Project, Settings, View, Viewpoint
from contactscope.runtime.errors import InputError
from contactscope.storage.legacy.project_v1 import read_version_1
from contactscope.storage.record_schema import FORMAT_VERSION, decode_record, encode_record
from contactscope.storage.scorecard_schema import decode_scorecard, encode_scorecard

PROJECT_SUFFIX = ".contactscope"


def _encode_settings(settings: Settings) -> Document:
    return {
        "source": encode_source(settings.source),
        "methods": settings.methods,
        "time_limit": settings.time_limit,
        "device": settings.device,
        "seed": settings.seed,
        "rounding": settings.rounding,
    }


def _decode_settings(entry: Document) -> Settings:
    return Settings(
        source=decode_source(entry["source"]),
        methods=tuple(entry["methods"]),
        time_limit=entry["time_limit"],
        device=entry["device"],
        seed=entry["seed"],
        rounding=entry["rounding"],
    )


def _encode_view(view: View) -> Document:
    display = view.display
    viewpoint = view.viewpoint
    return {
        "protein": view.protein,
        "tab": viewpoint.tab,
        "map": {
            "above": display.upper,
            "below": display.lower,
            "structure_above": display.upper_structure,
            "style": display.style,
            "range": display.range,
            "by_probability": display.by_probability,
            "top": display.top,
            "threshold": display.threshold,
            "region": viewpoint.map_region,
            "shows_restraints": display.shows_restraints,
            "hidden_tracks": display.hidden_tracks,
        },
        "structure": {
            "model": display.model,
            "look": display.look,
            "colouring": display.colouring,
            "shows_native": display.shows_native,
            "superposed": display.superposed,
            "rotation": viewpoint.rotation,
            "zoom": viewpoint.zoom,
            "pan": viewpoint.pan,
            "shows_ligands": display.shows_ligands,
            "shows_partners": display.shows_partners,
        },
        "selection": {"pairs": view.selected_pairs, "residues": view.selected_residues},
    }


def _decode_view(entry: Document) -> View:
    contact_map, structure, selection = entry["map"], entry["structure"], entry["selection"]
    display = Display(
        upper=contact_map["above"],
        lower=contact_map["below"],
        upper_structure=contact_map.get("structure_above", ""),
        style=contact_map["style"],
        range=contact_map["range"],
        by_probability=contact_map["by_probability"],
        top=contact_map["top"],
        threshold=contact_map["threshold"],
        model=structure["model"],
        look=structure["look"],
        colouring=structure["colouring"],
        shows_native=structure["shows_native"],
        superposed=tuple(structure.get("superposed", ())),
        shows_ligands=structure.get("shows_ligands", True),
        shows_partners=structure.get("shows_partners", True),
        shows_restraints=contact_map.get("shows_restraints", True),
        hidden_tracks=tuple(contact_map.get("hidden_tracks", ())),
    )
    viewpoint = Viewpoint(
        tab=entry["tab"],
        map_region=tuple(contact_map["region"]),
        rotation=tuple(structure["rotation"]),
        zoom=structure["zoom"],
        pan=tuple(structure.get("pan", Viewpoint.pan)),
    )
    pairs = tuple((i, j) for i, j in selection["pairs"])
    return View(entry["protein"], display, viewpoint, pairs, tuple(selection["residues"]))


def write_project(path: Path, project: Project) -> None:
    """Writes the project in the current format, whole or not at all."""
    with writing_archive(path) as archive:
        records = [encode_record(record, lambda _, arrays: archive.write_arrays(arrays)) for record in project.records]
        archive.write_document(
            {
                "version": FORMAT_VERSION,
                "settings": _encode_settings(project.settings),
                "view": _encode_view(project.view),
                "records": records,
                "comparison": project.scorecard and encode_scorecard(project.scorecard, project.measure, archive),
            }
        )


def read_project(path: Path, protein: str | None = None) -> Project:
    """Returns the project in a file of any format version up to the current one.

    If it has a protein with the id `protein`, the others need not be read.
    """
    with reading_archive(path) as archive:
        document = archive.read_document()
        if document["version"] > FORMAT_VERSION:
            raise InputError(f"{path} was saved by a newer ContactScope. Update this one to open it.")
        if document["version"] == 1:
            return read_version_1(document, archive)

        def fetch(_: str, entry: Document) -> Stored:
            return Stored(entry, archive.read_arrays(entry["arrays"]))

        chosen = [entry for entry in document["records"] if entry["id"] == protein]
        records = tuple(decode_record(entry, fetch) for entry in chosen or document["records"])
        project = Project(records, _decode_settings(document["settings"]), _decode_view(document["view"]))
        if comparison := document.get("comparison"):
            scorecard, measure = decode_scorecard(comparison, archive)
            return replace(project, scorecard=scorecard, measure=measure)
        return project
