"""Drawing a box on a photo that the session already has."""

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.actions import Finish
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Box, Item, crop_key
from reid_desktop.domain.progress import Progress
from reid_desktop.features.files import file_sha256, is_video
from reid_desktop.importers.source import ImportOptions, ParsedSource, pixel_box
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.importing.importing import GalleryJob
from reid_desktop.workflow.importing.pictures import fingerprint
from reid_desktop.workflow.review.encounters import gather, gather_unchecked
from reid_desktop.workflow.workspace import View, Workspace

_OF_THE_PHOTO = ("camera", "time")
"""The corrections that hold for every animal in it."""


def is_photo(item: Item) -> bool:
    return item.path is not None and not is_video(item.path)


def boxes_on(view: View, row: int) -> list[Box]:
    """Those of the other animals in this item's photo."""
    catalogue = view.catalogue
    others = (other for other in catalogue.beside(np.array([row])) if other not in view.ledger.junk)
    return [box for other in others if (box := catalogue.item(int(other)).box)]


class BoxJob(GalleryJob[str]):
    """Adds the crop as an item, and gives its key.

    A crop never changes, since verdicts were given on it. So one that `corrects` an item joins
    that item's encounter, and the item becomes junk.
    """

    def __init__(
        self, workspace: Workspace, key: str, box: tuple[int, int, int, int], *, corrects: bool
    ) -> None:
        self._row, self._corrects = workspace.catalogue.row(key), corrects
        if not is_photo(workspace.catalogue.item(self._row)):
            raise ReidError(f"A box is drawn on a photo, and {key!r} is none.")
        try:
            self._box = pixel_box(*box)
        except ValueError as error:
            raise ReidError(f"Cannot cut a crop from {key!r}: {error}.") from error
        super().__init__(workspace)

    def commit(self) -> str:
        key = super().commit()  # Only now does the session have the item.
        self._take_over(self._workspace.catalogue.row(key))
        return key

    def _work(self, progress: Progress) -> str:
        item = self._crop()
        assert item.path
        if item.sha256 and not item.pasted and file_sha256(item.path) != item.sha256:
            raise ReidError(f"{item.path} has changed since it was imported.")
        with self._taking_in(progress) as intake:
            self._add_pictures(ParsedSource("image", [item]), ImportOptions(), intake, progress)
        catalogue, skipped = Catalogue(self._store.shards), intake.report.skipped
        if (row := catalogue.row_with(fingerprint(item))) is None:
            reason = skipped[0].reason if skipped else "that crop was erased from the session"
            raise ReidError(f"Cannot cut a crop from {item.path}: {reason}.")
        return catalogue.key(row)

    def _crop(self) -> Item:
        catalogue = self.snapshot.catalogue
        old = catalogue.item_as_imported(self._row)
        key = crop_key(old.key.removesuffix(crop_key("", old.box)), self._box)
        item = replace(old, key=key, path=catalogue.item(self._row).path, box=self._box)
        item = replace(item, identity=None, encounter=None, track=None, tracker_boxes=b"")
        if self._corrects:
            return item
        role = "both" if old.role == "both" else "probe"
        return replace(item, role=role, side=None, truth=None, extra={})

    def _take_over(self, new: int) -> None:
        workspace, old = self._workspace, self._row
        corrections = [
            replace(by_row[old], row=new, items=(new,))
            for field, by_row in workspace.catalogue.corrections.of_items.items()
            if old in by_row and (self._corrects or field in _OF_THE_PHOTO)
        ]
        if new == old or not (corrections or self._corrects):
            return
        with workspace.step() as draft:
            for correction in corrections:
                draft.do(correction)
            if self._corrects:
                if new in workspace.ledger.junk:
                    draft.do(Finish(new, None))
                # A new crop may lie beside the old, but one that was there may be someone else.
                is_new = new >= len(self.snapshot.catalogue)
                (gather_unchecked if is_new else gather)(draft, np.array([old, new]))
                draft.do(Finish(old, "junk"))
