"""Finding people, vehicles or animals in a picture with a YOLOX or DETR model."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.boxes import areas, around, as_box, overlaps, sizes
from reid_desktop.domain.items import Box
from reid_desktop.features.files import Unreadable
from reid_desktop.features.network import Pixels, imagenet_scaled, model_sha256, start_session

LEAST_SCORE = 0.3
SURE = 0.5
"""A score that is enough to start a track, or to box a subject in a photo."""
_SAME_SUBJECT = 0.55
"""The overlap beyond which the weaker of two boxes is dropped."""
_LEAST_SIDE = 4
_MOST_BOXES = 1000
_YOLOX_CLASSES = {"people": [0], "vehicles": [2, 3, 5, 7], "animals": list(range(14, 24))}
_DETR_CLASSES = {"people": [1], "vehicles": [3, 4, 6, 8], "animals": list(range(16, 26))}
_NOT_A_DETECTOR = "it is not a YOLOX or DETR model in ONNX"


@dataclass(frozen=True)
class Detector:
    """Small enough to send to another machine, which loads the file for itself."""

    path: Path
    sha256: str
    subject: str

    def check(self) -> None:
        """Refuse now what `detect` would refuse."""
        _network(self.path, self.sha256)

    def detect(self, pixels: Pixels) -> Floats:
        """(H, W, 3) RGB -> (n, 5) boxes in whole pixels, with their scores, the surest first."""
        found = _network(self.path, self.sha256).run(pixels, self.subject)
        height, width = pixels.shape[:2]
        found = found[found[:, 4] >= LEAST_SCORE].astype(float)
        found[:, :4] = found[:, :4].clip(0, (width, height) * 2).round()
        found = found[(sizes(found) >= _LEAST_SIDE).all(axis=1)]
        found = found[np.argsort(-found[:, 4], kind="stable")[:_MOST_BOXES]]
        is_kept = np.ones(len(found), bool)
        for place, box in enumerate(found):
            if is_kept[place]:
                is_kept[place + 1 :] &= overlaps(box, found[place + 1 :]) <= _SAME_SUBJECT
        return found[is_kept]

    def subjects(self, pixels: Pixels) -> list[Box]:
        """The sure boxes of a photo, the largest first."""
        found = self.detect(pixels)
        found = found[found[:, 4] >= SURE]
        return [as_box(row) for row in found[np.argsort(-areas(found), kind="stable")]]


class _Yolox:
    """It takes BGR from 0 to 255, padded with grey, and gives a row for each cell of its grids."""

    def __init__(self, session: Any) -> None:
        self._session, (self._input,) = session, session.get_inputs()

    def run(self, pixels: Pixels, subject: str) -> Floats:
        fixed = [side for side in self._input.shape[2:] if isinstance(side, int) and side > 0]
        # In a large frame the people are small, and most would be lost at the usual 640.
        limits = fixed if len(fixed) == 2 else [960 if max(pixels.shape) > 1280 else 640] * 2
        scale = min(np.divide(limits, pixels.shape[:2]))
        small = resized(pixels, scale)
        height, width = fixed if len(fixed) == 2 else [-(-n // 32) * 32 for n in small.shape[:2]]
        kind = np.float16 if self._input.type == "tensor(float16)" else np.float32
        planes = np.full((1, 3, height, width), 114, kind)
        planes[0, ::-1, : small.shape[0], : small.shape[1]] = small.transpose(2, 0, 1)
        rows = self._session.run(None, {self._input.name: planes})[0][0]
        cells = _cells(height, width)
        if rows.shape[1] < 6 or len(rows) not in np.flatnonzero(np.diff(cells[:, 2], append=0)) + 1:
            raise ValueError("The output does not follow YOLOX's grids.")
        # A model with classes of its own was trained on what its user is looking for.
        classes = rows[:, 5:][:, _YOLOX_CLASSES[subject] if rows.shape[1] == 85 else slice(None)]
        scores = rows[:, 4] * classes.max(axis=1)
        likely = np.flatnonzero(scores >= LEAST_SCORE)
        centre, size = rows[likely, :2].astype(float), rows[likely, 2:4].astype(float)
        if rows[:, 0].mean() < width / 4:  # Some exports have turned cells into pixels already.
            strides = cells[likely, 2:]
            centre, size = (centre + cells[likely, :2]) * strides, np.exp(size) * strides
        return np.column_stack([around(centre, size) / scale, scores[likely]])


class _Detr:
    """It gives a hundred boxes as fractions of the picture, each with a logit for every class."""

    def __init__(self, session: Any) -> None:
        self._session = session

    def run(self, pixels: Pixels, subject: str) -> Floats:
        height, width = pixels.shape[:2]
        small = resized(pixels, min(600 / min(height, width), 1066 / max(height, width)))
        feed = {"pixel_values": imagenet_scaled(small.transpose(2, 0, 1)[None].astype(np.float32))}
        (logits,), (boxes,) = self._session.run(["logits", "pred_boxes"], feed)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chance = odds[:, _DETR_CLASSES[subject]].sum(axis=1) / odds.sum(axis=1)
        # DETR is 90% sure of much that is not there. This puts its scores on YOLOX's scale.
        scores = chance**6
        return np.column_stack([around(boxes[:, :2], boxes[:, 2:]) * ((width, height) * 2), scores])


@lru_cache(maxsize=1)
def _network(path: Path, sha256: str) -> _Yolox | _Detr:
    if model_sha256(path) != sha256:
        raise Unreadable(path, "it is not the model that this import began with")
    # The fixed size is only the last resort, as it would shrink or pad most frames.
    for load in (_of_any_size, Path):
        with suppress(Exception):  # The errors of onnx and onnxruntime share no narrower base.
            session = start_session(load(path))
            is_detr = "pred_boxes" in [output.name for output in session.get_outputs()]
            network = _Detr(session) if is_detr else _Yolox(session)
            network.run(np.zeros((16, 160, 3), np.uint8), "people")
            return network
    raise Unreadable(path, _NOT_A_DETECTOR)


def _of_any_size(path: Path) -> bytes:
    """The model with free sides. YOLOX is exported for one size, but is all convolutions."""
    import onnx

    model = onnx.load(path)
    sides = model.graph.input[0].type.tensor_type.shape.dim[2:]
    sides[0].dim_param, sides[1].dim_param = "H", "W"
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())


@lru_cache(maxsize=8)
def _cells(height: int, width: int) -> Floats:
    """(n, 3): the column, row and stride of each cell. Most models stop at the stride of 32."""
    grids = []
    for stride in (8, 16, 32, 64):
        rows, columns = np.indices((height // stride, width // stride)).reshape(2, -1)
        grids.append(np.column_stack([columns, rows, np.full(len(rows), stride)]))
    return np.concatenate(grids, dtype=float)


def resized(pixels: Pixels, scale: float) -> Pixels:
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    method = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size, interpolation=method))
