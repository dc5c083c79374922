import itertools

import numpy as np
import pytest
from PIL import Image, ImageDraw

from reid_desktop.features.descriptor import KIND, SIZE, describe

RED, BLUE, GREEN, GREY = (190, 40, 40), (40, 60, 170), (50, 140, 60), (120, 120, 120)


def figure(top, bottom, background=GREY, *, striped=False, light=1.0):
    pixels = np.full((SIZE[1], SIZE[0], 3), background, float)
    pixels[16:64, 12:36], pixels[64:124, 14:34] = top, bottom
    if striped:
        pixels[16:64:4, 12:36] *= 0.6
    noise = np.random.default_rng(int(light * 100)).normal(0, 3, pixels.shape)
    return (pixels * light + noise).clip(0, 255).astype(np.uint8)


def distances(first, *others):
    features = describe(np.array([first, *others])).astype(float)
    return np.linalg.norm(features[1:] - features[0], axis=1)


@pytest.mark.parametrize("value", [0, 255])
def test_a_blank_image_has_a_finite_descriptor(value):
    features = describe(np.full((1, SIZE[1], SIZE[0], 3), value, np.uint8))
    assert features.shape == (1, KIND.width)
    assert np.isfinite(features).all()


def test_an_image_is_described_alike_in_any_batch():
    images = np.random.default_rng(0).integers(0, 256, (20, SIZE[1], SIZE[0], 3), np.uint8)
    np.testing.assert_allclose(describe(images)[17], describe(images[17:18])[0], atol=2e-3)


def test_a_mirror_image_looks_the_same():
    image = figure(RED, BLUE)
    image[30:50, 8:20] = GREEN
    assert distances(image, image[:, ::-1])[0] < 0.02


def test_clothes_matter_more_than_light_and_background():
    darker, on_grass, swapped, other_top = distances(
        figure(RED, BLUE),
        figure(RED, BLUE, light=0.8),
        figure(RED, BLUE, background=(110, 130, 100)),
        figure(BLUE, RED),
        figure(GREEN, BLUE),
    )
    assert max(darker, on_grass) < min(swapped, other_top)


def test_a_pattern_tells_like_colours_apart():
    striped, plain = distances(
        figure(RED, BLUE, striped=True),
        figure(RED, BLUE, striped=True, light=0.9),
        figure(RED, BLUE, light=0.9),
    )
    assert striped < plain / 2


def test_photos_of_objects_find_their_like(session, tmp_path):
    rng = np.random.default_rng(0)
    colours = list(itertools.permutations([RED, BLUE, GREEN], 2))
    for (thing, (body, spot)), shot in itertools.product(enumerate(colours), range(3)):
        photo = Image.new("RGB", (200, 150), tuple(rng.integers(150, 200, 3)))
        x, y = rng.integers(85, 115), rng.integers(65, 85)
        ImageDraw.Draw(photo).circle((x, y), rng.integers(50, 65), body)
        ImageDraw.Draw(photo).circle((x + rng.integers(-15, 15), y), 20, spot)
        photo.save(tmp_path / f"{thing}-{shot}.png")
    for path in sorted(tmp_path.glob("*.png")):
        session.add(path)
    for item in session.items():
        assert session.item(session.rank(item.key)[0].key).path.name[0] == item.path.name[0]
