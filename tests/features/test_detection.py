"""YOLOX files as people export them, here with one answer built in."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from reid_desktop.features.detection import Detector
from reid_desktop.features.network import model_sha256

SIDE, CELLS = 64, 64 + 16 + 4


@pytest.mark.parametrize(("is_decoded", "classes"), [(False, 80), (True, 80), (False, 1)])
def test_a_model_of_one_size_gives_boxes_in_the_pictures_pixels(tmp_path, is_decoded, classes):
    rows = np.zeros((1, CELLS, 5 + classes), np.float32)
    rows[0, :, :2] = SIDE / 2 * is_decoded
    # The cell of stride 16 in row 1 and column 2 sees someone 16 by 32 around (40, 24).
    rows[0, 64 + 6, :6] = (40, 24, 16, 32, 1, 1) if is_decoded else (0.5, 0.5, 0, np.log(2), 1, 1)
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["output"], value=numpy_helper.from_array(rows))],
        "fixed",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, rows.shape)],
    )
    path, opsets = tmp_path / "yolox.onnx", [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), path)
    detector = Detector(path, model_sha256(path), "people")
    assert detector.subjects(np.zeros((480, 640, 3), np.uint8)) == [(320, 80, 160, 320)]
