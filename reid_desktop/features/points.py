"""Local points of a photo: where they are, what lies around them, and their SIFT descriptors."""

import hashlib

import cv2
import numpy as np
from PIL import Image

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.items import Item
from reid_desktop.features.files import Unreadable, is_video
from reid_desktop.features.images import crop, decode, read_image_file
from reid_desktop.features.originals import load_original

SIDE = 450
"""Every crop is scaled to as many pixels as a square of this side."""
MOST_POINTS = 8000
_MAX_ASPECT = 20
_LOW_CONTRAST = 0.02
"""Half of SIFT's usual threshold: a coat's marks are often fainter than the bush behind it."""
_SUPPORT = 1.5
"""A descriptor covers this much more than SIFT's usual patch, or one stripe is like any other."""


class Photo:
    """A crop, scaled and with its contrast equalised, and all the points found in it."""

    def __init__(self, image: Image.Image) -> None:
        shape = np.clip(image.width / image.height, 1 / _MAX_ASPECT, _MAX_ASPECT) ** 0.5
        self.size = round(SIDE * shape), round(SIDE / shape)
        self._rgb = np.asarray(image.resize(self.size, Image.Resampling.BICUBIC, reducing_gap=3))
        self._grey = cv2.createCLAHE(2, (8, 8)).apply(cv2.cvtColor(self._rgb, cv2.COLOR_RGB2GRAY))
        self._sift = cv2.SIFT.create(MOST_POINTS, contrastThreshold=_LOW_CONTRAST)
        found = [(*p.pt, p.size, p.angle, p.response) for p in self._sift.detect(self._grey)]
        table = np.array(found, np.float32).reshape(-1, 5)
        # SIFT repeats a point for each direction that it has. One is enough.
        table = table[np.unique(table[:, :3], axis=0, return_index=True)[1]]
        self.frames: Floats = table[:, :4]
        """(n, 4): x, y and size in pixels, and the angle in degrees."""
        self.strengths: Floats = table[:, 4]

    def surroundings(self) -> Floats:
        """(n, 14) cheap facts about each point, all of about unit spread: its place and size first,
        then its strength, and the colour and the grain around it."""
        x, y = self.frames[:, :2].T.astype(int)

        def around(plane: cv2.typing.MatLike, width: int) -> Floats:
            return np.asarray(cv2.blur(plane, (width, width))[y, x], np.float32)

        place = 4 * self.frames[:, :2] / self.size - 2
        size, strength = np.log(self.frames[:, 2]) - 1, np.log(self.strengths) + 3
        colour = (around(cv2.cvtColor(self._rgb, cv2.COLOR_RGB2LAB), 15) - 128) / (50, 10, 10)
        brighter = (around(self._grey, 3) - around(self._grey, 11)) / 20
        dx, dy = (cv2.Sobel(self._grey, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
        tensor = cv2.merge([dx * dx + dy * dy, dx * dx - dy * dy, 2 * dx * dy])
        grain = []
        for width in (13, 41):
            energy, *direction = around(tensor, width).T
            grain += [np.log(energy + 1) - 9, *(2 * part / (energy + 1) for part in direction)]
        return np.column_stack([place, size, strength, colour, brighter, *grain]).astype(np.float32)

    def describe(self, frames: Floats) -> Floats:
        """(n, 4) frames -> (n, 128) RootSIFT descriptors (Arandjelović and Zisserman, 2012)."""
        if not len(frames):
            return np.empty((0, 128), np.float32)
        # The pyramid's level for each size, but never the doubled image, which is slow to make.
        levels = np.maximum(np.rint(3 * np.log2(frames[:, 2] / 3.2)), 0).astype(int).tolist()
        points = [
            cv2.KeyPoint(x, y, size * _SUPPORT, angle, 0, level // 3 | level % 3 << 8)
            for (x, y, size, angle), level in zip(frames.tolist(), levels, strict=True)
        ]
        counts = np.asarray(self._sift.compute(self._grey, points)[1], np.float32)
        roots: Floats = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
        return roots


def load_photo(item: Item) -> Photo:
    """From the item's original, unless another picture has taken its place."""
    if item.path is None or is_video(item.path):
        return Photo(load_original(item))
    content = item.pasted or read_image_file(item.path)
    if item.sha256 not in (None, hashlib.sha256(content).hexdigest()):
        raise Unreadable(item.path, "it has changed since it was imported")
    image, _ = decode(content, item.path, None if item.box else SIDE)
    return Photo(crop(image, item.box, item.path)[0])
