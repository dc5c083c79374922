import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def tracker_file(tmp_path):
    """Track 1 is in frames 1 to 12, and track 2 beside it from frame 11 to 24."""
    rng = np.random.default_rng(0)
    (tmp_path / "hall").mkdir()
    for frame in range(1, 25):
        pixels = rng.integers(0, 256, (60, 90, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / "hall" / f"{frame:06d}.png")
    boxes = [(frame, 1, 1) for frame in range(1, 13)] + [(frame, 2, 50) for frame in range(11, 25)]
    lines = (f"{frame},{track},{left},1,30,55,1,-1,-1,-1" for frame, track, left in boxes)
    (tmp_path / "hall.txt").write_text("\n".join(lines))
    return tmp_path / "hall.txt"
