"""The settings that few runs need to change."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from engine.model.project import COLABFOLD_SERVER
from engine.search.databases import databases
from gui.dialogs import prompts
from gui.state.preferences import store
from gui.state.workspace import Workspace
from gui.widgets import fill


def server_address() -> str:
    return str(store().value("server", "")) or COLABFOLD_SERVER


def edit_settings(parent: QWidget, workspace: Workspace) -> None:
    settings, search = workspace.settings, workspace.settings.search
    ladder, hhblits_database, device = QComboBox(), QComboBox(), QComboBox()
    fill(ladder, {"short": "Short (section 3.5 of the MULTICOM paper)", "full": "Full, as published"}, search.ladder)
    listed = {each.path: each.name for each in databases().values() if each.kind == "hhblits"}
    fill(
        hhblits_database,
        {search.hhblits_database: search.hhblits_database, "": "None"} | listed,
        search.hhblits_database,
    )
    fill(device, {"auto": "The best there is", "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}, settings.device)
    weak = QCheckBox("Last rung adds hits with E-values up to 1", checked=search.include_weak_hits)
    hhblits, server = QLineEdit(search.hhblits), QLineEdit(server_address())
    coverage, identity = (
        QSpinBox(maximum=100, suffix=" %", value=round(100 * each))
        for each in (search.min_coverage, search.min_identity)
    )
    limit = QDoubleSpinBox(minimum=0.1, maximum=1e5, decimals=1, suffix=" minutes", value=settings.time_limit / 60)
    seed = QSpinBox(maximum=2**31 - 1, value=settings.seed)
    layout = QFormLayout()
    fields: dict[str, QWidget] = {
        "Alignment ladder": ladder,
        "Weak hits": weak,
        "HHblits database": hhblits_database,
        "HHblits program": hhblits,
        "Alignment server": server,
        "Rows cover at least": coverage,
        "Rows are identical by at least": identity,
        "Time limit of each stage": limit,
        "Device": device,
        "Seed for folding": seed,
    }
    for title, field in fields.items():
        field.setObjectName(title)
        layout.addRow(title, field)
    with prompts.form(parent, "Settings", layout) as accepted:
        if not accepted:
            return
        store().setValue("server", server.text().strip())
        search = replace(
            search,
            ladder=ladder.currentData(),
            include_weak_hits=weak.isChecked(),
            hhblits_database=hhblits_database.currentData(),
            hhblits=hhblits.text().strip() or "hhblits",
            server=search.server and server_address(),
            min_coverage=coverage.value() / 100,
            min_identity=identity.value() / 100,
        )
        workspace.configure(
            search=search, time_limit=60 * limit.value(), device=device.currentData(), seed=seed.value()
        )
