"""The bottom line: whether all is saved, how far the review is, what just happened, and jobs."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.wording import counted
from reid_desktop.gui.session.manager import SessionManager
from reid_desktop.gui.session.worker import Task
from reid_desktop.gui.widgets.basic import ElidedLabel, label, row
from reid_desktop.gui.widgets.progress import JobDialog, JobProgress

if TYPE_CHECKING:
    from reid_desktop.workflow.summary import Summary

COUNT_DELAY_MS = 100
MESSAGE_MS = 8000


class StatusLine(QWidget):
    def __init__(self, manager: SessionManager) -> None:
        super().__init__()
        self._manager = manager
        self.saved, self.counts, self.message = (
            label(look="good"),
            label(look="muted"),
            ElidedLabel(),
        )
        self._line = row(self.saved, self.counts, (self.message, 1), spacing=14)
        self._line.setContentsMargins(6, 0, 0, 0)
        self.setLayout(self._line)
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self._count_due = QTimer(self, singleShot=True, interval=COUNT_DELAY_MS)
        self._count_due.timeout.connect(self._count)
        self._expiry = QTimer(self, singleShot=True, interval=MESSAGE_MS)
        self._expiry.timeout.connect(self.message.clear)
        manager.switched.connect(self._follow_session)
        manager.job_started.connect(self._follow_job)
        manager.said.connect(self._say)

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self._expiry.start()

    def _follow_session(self) -> None:
        for text in (self.saved, self.counts, self.message):
            text.clear()
        if bridge := self._manager.bridge:
            bridge.writing.connect(self._count_due.start)
            bridge.changed.connect(self._count_due.start)
            self._count()

    def _follow_job(self, job: Task) -> None:
        if job.pauses_review:
            JobDialog(job, self.window()).open()
            return
        progress = JobProgress()
        self._line.addWidget(progress)
        progress.follow(job)
        job.finished.connect(progress.deleteLater)

    def _count(self) -> None:
        if bridge := self._manager.bridge:
            self.saved.setText("Saving…" if bridge.unsaved else "Saved")
            bridge.read(lambda session: session.summary(), self._show_counts)

    def _show_counts(self, summary: "Summary") -> None:
        done = f"{summary.finished:,} of {counted(summary.probes, 'probe')}"
        if 0 < summary.searches < summary.probes:
            searches = counted(summary.searches, "search", "searches")
            done = f"{summary.finished_searches:,} of {searches}"
        counts = [
            counted(summary.items, "item"),
            done,
            counted(summary.verdicts, "verdict"),
        ]
        if summary.disagreements:
            counts.append(counted(summary.disagreements, "disagreement"))
        self.counts.setText(" · ".join(counts))
