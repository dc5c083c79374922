"""The pictures of a report, and the numbered list of the files that they come from."""

from collections.abc import Iterable

from reid_desktop.domain.progress import Progress, watched
from reid_desktop.exporters.findings import Findings
from reid_desktop.exporters.pictures import ImageFile, Pictures
from reid_desktop.exporters.printing.document import Figure, Table

CROP_SIDE, FRAME_SIDE = 448, 1024
"""Pixels."""


class Exhibits:
    def __init__(
        self, findings: Findings, crops: Iterable[int], frames: Iterable[int], progress: Progress
    ) -> None:
        """`crops` and `frames` are the rows to be shown in each way."""
        self._findings, self._progress = findings, progress
        cutter = Pictures(findings, longest_side=CROP_SIDE)
        framer = Pictures(findings, longest_side=FRAME_SIDE, whole_frames=True)
        self._crops = dict(cutter.of(set(crops), progress))
        self._frames = dict(framer.of(set(frames), progress))
        self.notes = cutter.notes()
        self._sources: dict[tuple[str, str], tuple[str, int]] = {}

    def crop(self, row: int, caption: str) -> Figure | None:
        image: ImageFile = self._crops[row]
        mark = "\nStored thumbnail" * (image.origin == "thumbnail")
        return Figure(image.data, caption + mark) if image.data else None

    def frame(self, row: int, caption: str) -> Figure | None:
        image = self._frames[row]
        return Figure(image.data, caption) if image.origin == "original" else None

    def cite(self, row: int) -> str:
        """The number of the item's file, in the order of first mention; empty if it has none."""
        item = self._findings.redaction.item(row)
        if not item.sha256:
            return ""
        file = str(item.path), item.sha256
        return self._sources.setdefault(file, (f"S{len(self._sources) + 1}", row))[0]

    def sources(self) -> Table:
        """Each file is hashed again, so that the report can say whether it is still the same."""
        cited = watched(
            self._sources.items(), "Checking sources", len(self._sources), self._progress
        )
        rows = [
            [number, f"{path}\n{sha256}", self._state(row)]
            for (path, sha256), (number, row) in cited
        ]
        return Table({"": 12, "File, and its SHA-256 at import": 126, "At this report": 36}, rows)

    def _state(self, row: int) -> str:
        if self._findings.is_intact(row, self._progress):
            return "Hash is the same"
        path = self._findings.catalogue.item(row).path
        return "FILE HAS CHANGED" if path and path.exists() else "File not found"
