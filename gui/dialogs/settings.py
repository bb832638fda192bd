"""The settings that few runs need to change."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from contactscope.gui.commands.sources import Sources
from contactscope.gui.dialogs import prompts
from contactscope.gui.state.preferences import store
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.widgets import fill
from contactscope.model.homologs import COLABFOLD_SERVER
from contactscope.tasks.computer import databases


def server_address() -> str:
    """Returns the address of the alignment server that the user has set, or ColabFold's."""
    return str(store().value("server", "")) or COLABFOLD_SERVER


def edit_settings(parent: QWidget, workspace: Workspace, sources: Sources) -> None:
    """Shows the settings. An alignment option that the user changes is changed for every protein."""
    settings = workspace.settings
    search = sources.current
    ladder, hhblits_database, device = QComboBox(), QComboBox(), QComboBox()
    fill(ladder, {"short": "Short: up to five, ever looser", "full": "Full: up to nine, as published"}, search.ladder)
    listed = {database.path: database.name for database in databases().values() if database.kind == "hhblits"}
    fill(
        hhblits_database,
        {search.hhblits_database: search.hhblits_database, "": "None"} | listed,
        search.hhblits_database,
    )
    fill(device, {"auto": "The best there is", "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}, settings.device)
    weak = QCheckBox("Add doubtful matches (E-value up to 1) if few are found", checked=search.include_weak_hits)
    hhblits = QLineEdit(search.hhblits)
    server = QLineEdit(server_address())
    limit = QDoubleSpinBox(minimum=0.1, maximum=1e5, decimals=1, suffix=" minutes", value=settings.time_limit / 60)
    seed = QSpinBox(maximum=2**31 - 1, value=settings.seed)
    layout = QFormLayout()
    fields: dict[str, QWidget] = {
        "Series of searches": ladder,
        "Weak matches": weak,
        "HHblits database": hhblits_database,
        "HHblits program": hhblits,
        "Alignment server": server,
        "Time limit of each step": limit,
        "Compute on": device,
        "Seed for folding": seed,
    }
    for title, field in fields.items():
        field.setObjectName(title)
        layout.addRow(title, field)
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
        time_limit = settings.time_limit if limit.value() == shown_limit else 60 * limit.value()
        chosen = {"time_limit": time_limit, "device": device.currentData(), "seed": seed.value()}
        workspace.configure(**{name: value for name, value in chosen.items() if value != getattr(settings, name)})
