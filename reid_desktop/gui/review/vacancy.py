"""The Review tab of a session that has no probe yet."""

from PySide6.QtCore import Qt

from reid_desktop.domain.wording import counted
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.session.worker import Job
from reid_desktop.gui.widgets.actions import Actions
from reid_desktop.gui.widgets.basic import EmptyState, button


class Vacancy(EmptyState):
    def __init__(self, bridge: Bridge, commands: Actions) -> None:
        self._buttons = (
            button("Import images…", commands["import"].trigger, look="primary"),
            button("Probe from a picture…", commands["picture"].trigger),
        )
        super().__init__("image-search-outline", "", "", *self._buttons)
        self._bridge = bridge
        self.setFocusProxy(self._buttons[0])
        bridge.changed.connect(self._explain)
        bridge.job_started.connect(self._follow)
        self._explain()

    def _follow(self, job: Job) -> None:
        job.finished.connect(self._explain, Qt.ConnectionType.QueuedConnection)
        self._explain()

    def _explain(self) -> None:
        jobs, size = self._bridge.jobs, len(self._bridge.catalogue)
        if self._bridge.unsaved and not jobs:  # An import is being taken in.
            return
        if jobs:
            self.say(jobs[0].title, "Review starts when this is done. Progress is shown below.")
        elif size:
            advice = (
                "Import the new images that you want identified, "
                "or drop or paste a picture of the one you are looking for."
            )
            self.say(f"{counted(size, 'image')} to search, but no probe yet", advice)
        else:
            self.say("This session is empty", "Import images, or drop a folder on this window.")
        for part in self._buttons:
            part.setHidden(bool(jobs))
