"""Loads the engine while the user is still choosing, so that Predict starts at once."""

from contactscope.gui.state.tasks import Task
from contactscope.gui.state.workspace import Workspace
from contactscope.tasks.running import load_engine


class HeadStart(Task):
    """A thread that begins when a protein without a prediction is first shown."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(load_engine)
        self._workspace = workspace
        self._has_begun = False
        workspace.record_changed.connect(self._begin_if_wanted)
        self.finished.connect(self.join)

    def _begin_if_wanted(self) -> None:
        record = self._workspace.record
        if record and not record.predictions and not self._has_begun:
            self._has_begun = True
            self.begin()
