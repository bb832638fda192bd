"""The settings that few runs need to change."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from contactscope.gui.commands.sources import Sources
from contactscope.gui.dialogs import prompts
from contactscope.gui.state.preferences import store
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.widgets import fill, label
from contactscope.model.homologs import COLABFOLD_SERVER
from contactscope.tasks.computer import databases


def server_address() -> str:
    """Returns the address of the alignment server that the user has set, or ColabFold's."""
    return str(store().value("server", "")) or COLABFOLD_SERVER


def _add_fields(layout: QFormLayout, fields: dict[str, QWidget]) -> None:
    for title, field in fields.items():
        field.setObjectName(title)
        layout.addRow(title, field)


def edit_settings(parent: QWidget, workspace: Workspace, sources: Sources) -> None:
    """Shows the settings. An alignment option that the user changes is changed for every protein.

    The row filter is the shown protein's alone.
    """
    settings = workspace.settings
    search = sources.current
    ladder, hhblits_database, device = QComboBox(), QComboBox(), QComboBox()
    fill(ladder, {"short": "Short (section 3.5 of the MULTICOM paper)", "full": "Full, as published"}, search.ladder)
    listed = {database.path: database.name for database in databases().values() if database.kind == "hhblits"}
    fill(
        hhblits_database,
        {search.hhblits_database: search.hhblits_database, "": "None"} | listed,
        search.hhblits_database,
    )
    fill(device, {"auto": "The best there is", "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}, settings.device)
    weak = QCheckBox("Last rung adds hits with E-values up to 1", checked=search.include_weak_hits)
    hhblits = QLineEdit(search.hhblits)
    server = QLineEdit(server_address())
    coverage, identity = (
        QSpinBox(maximum=100, suffix=" %", value=round(100 * bound))
        for bound in (search.min_coverage, search.min_identity)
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
        "Time limit of each stage": limit,
        "Device": device,
        "Seed for folding": seed,
    }
    row_filter: dict[str, QWidget] = {"Rows cover at least": coverage, "Rows are identical by at least": identity}
    _add_fields(layout, fields)
    if workspace.record:
        layout.addRow(label(f"For the alignment of {workspace.record.target.id} alone", bold=True))
        _add_fields(layout, row_filter)
    shown_limit = limit.value()
    with prompts.form(parent, "Settings", layout) as accepted:
        if not accepted:
            return
        shown_server = server_address()
        store().setValue("server", server.text().strip())
        options = {
            "ladder": ladder.currentData(),
            "include_weak_hits": weak.isChecked(),
            "hhblits_database": hhblits_database.currentData(),
            "hhblits": hhblits.text().strip() or "hhblits",
        }
        changed = {name: value for name, value in options.items() if value != getattr(search, name)}
        if server_address() != shown_server:
            changed["server"] = server_address()
        sources.change_options(**changed)
        boxes = {"min_coverage": coverage, "min_identity": identity}
        sources.filter_rows(
            **{
                name: box.value() / 100
                for name, box in boxes.items()
                if box.value() != round(100 * getattr(search, name))
            }
        )
        time_limit = settings.time_limit if limit.value() == shown_limit else 60 * limit.value()
        chosen = {"time_limit": time_limit, "device": device.currentData(), "seed": seed.value()}
        workspace.configure(**{name: value for name, value in chosen.items() if value != getattr(settings, name)})
