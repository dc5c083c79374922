"""A probe from a picture that was dropped, pasted or opened."""

from collections.abc import Callable
from pathlib import Path

import xxhash
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from reid_desktop.domain.errors import ReidError, file_errors
from reid_desktop.features.images import load_image
from reid_desktop.gui.importing.canvas import BoxCanvas
from reid_desktop.gui.importing.fields import Text
from reid_desktop.gui.session.bridge import Bridge
from reid_desktop.gui.widgets.basic import STRETCH, Dialog, column, label, row
from reid_desktop.workflow.importing.importing import ProbeImportJob
from reid_desktop.workflow.originals import PASTED_NAME, pasted_folder
from reid_desktop.workflow.workspace import Workspace

OnAdded = Callable[[str], object]


def open_probe_picture(
    bridge: Bridge, parent: QWidget, picture: Path | QImage, on_added: OnAdded
) -> None:
    """Ask for a box, add it as a probe, and answer with the probe's key."""
    if isinstance(picture, QImage):
        ProbeDialog(bridge, parent, picture, None, on_added).open()
        return
    bridge.background(
        f"Opening {picture.name}",
        lambda _: _upright(picture),
        lambda image: ProbeDialog(bridge, parent, image, picture, on_added).open(),
    )


class ProbeDialog(Dialog):
    """`path` is None for a picture that was pasted."""

    def __init__(
        self, bridge: Bridge, parent: QWidget, image: QImage, path: Path | None, on_added: OnAdded
    ) -> None:
        super().__init__(parent, "Search for someone in a picture")
        self._bridge, self._image, self._path, self._on_added = bridge, image, path, on_added
        self._pasted = pasted_folder(bridge.path)
        self.canvas = BoxCanvas(image)
        self.canvas.changed.connect(self._describe_box)
        self.camera = Text("Camera", "If known")
        self._size = label(look="muted")
        advice = "Arrow keys move the box; with Shift they resize it."
        if path is None:
            advice += f" The picture will be kept beside the session, in “{self._pasted.name}”."
        self.setLayout(
            column(
                label("Drag a tight box around who you are looking for", "heading"),
                label(advice, "muted", wrap=True),
                (self.canvas, 1),
                row(label("Camera"), self.camera, self._size, STRETCH, self.buttons("Search")),
                margin=16,
            )
        )
        self.resize(860, 620)
        self._describe_box()
        self.canvas.setFocus()
        self.accepted.connect(self._add)

    def _describe_box(self) -> None:
        box = self.canvas.box
        self._size.setText(f"{box.width} × {box.height} pixels" if box else "The whole picture")

    def _add(self) -> None:
        path, image, folder = self._path, self._image, self._pasted
        box, camera = self.canvas.box, self.camera.value

        def prepare(workspace: Workspace) -> ProbeImportJob:
            return ProbeImportJob(workspace, path or _keep(image, folder), box, camera)

        self._bridge.job("Adding the probe", prepare, self._on_added)


def _upright(path: Path) -> QImage:
    """Decoded as an import decodes it, so that the box means the same pixels."""
    image = load_image(path)
    pixels = image.tobytes()
    return QImage(pixels, *image.size, 3 * image.width, QImage.Format.Format_RGB888).copy()


def _keep(image: QImage, folder: Path) -> Path:
    """A pasted picture is evidence like any other, so it needs an original."""
    path = folder / PASTED_NAME.format(xxhash.xxh32_hexdigest(image.constBits()))
    with file_errors("write", folder):
        folder.mkdir(exist_ok=True)
    if not image.save(str(path)):
        raise ReidError(f"Cannot write {path}.")
    return path
