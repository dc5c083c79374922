"""A job's progress, in the status bar or in a dialog."""

from PySide6.QtWidgets import QProgressBar, QWidget

from reid_desktop.gui.session.worker import Task
from reid_desktop.gui.widgets.basic import Dialog, button, label, row

BAR_STEPS = 1000  # The bar counts in 32 bits, and a total may be in bytes.


class JobProgress(QWidget):
    """A job's stage, bar and Cancel button. It shows only while it follows a running job."""

    def __init__(self) -> None:
        super().__init__()
        self._job: Task | None = None
        self._stage = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMinimumWidth(140)
        self._bar.setAccessibleName("Progress")
        self._cancel = button("Cancel", self.cancel, look="flat")
        self.setLayout(row(self._stage, (self._bar, 1), self._cancel))
        self.hide()

    def follow(self, job: Task) -> None:
        self._job = job
        self._cancel.setEnabled(True)
        self._advance(job.title, 0, 0)
        job.progressed.connect(self._advance)
        job.finished.connect(self.hide)
        self.show()

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._cancel.setEnabled(False)

    def _advance(self, stage: str, done: int, total: int) -> None:
        self._stage.setText(f"{stage}  {done:,} of {total:,}" if total > 1 else stage)
        self._bar.setMaximum(BAR_STEPS if total > 1 else 0)
        self._bar.setValue(BAR_STEPS * done // max(total, 1))


class JobDialog(Dialog):
    """Holds the window until a job has ended. Closing it cancels the job."""

    def __init__(self, job: Task, parent: QWidget) -> None:
        super().__init__(parent, job.title)
        self.setMinimumWidth(520)
        self._progress = JobProgress()
        self.lay_out(label(job.title, "heading"), self._progress)
        self._progress.follow(job)
        job.finished.connect(self.accept)

    def reject(self) -> None:
        self._progress.cancel()
