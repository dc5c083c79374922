"""Synthetic photos of spotted animals, whose colours say nothing of who they are."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

SIZE = 300


def coat(animal, side):
    rng = np.random.default_rng([animal, side == "left"])
    image = Image.new("L", (SIZE, SIZE), 190)
    for x, y, width, height in rng.uniform((0, 0, 4, 4), (SIZE, SIZE, 16, 16), (170, 4)):
        ImageDraw.Draw(image).ellipse((x, y, x + width, y + height), 40)
    return image


def photo(path, animal, side="left", seed=0, degrees=0, bend=0):
    """The coat fills the middle, turned anticlockwise about the centre."""
    rng = np.random.default_rng([seed, animal, 7])
    ground = rng.integers(0, 256, (4, 4, 3), np.uint8)
    image, body = Image.fromarray(ground).resize((SIZE, SIZE)), Image.new("L", (SIZE, SIZE))
    ImageDraw.Draw(body).ellipse((40, 70, 260, 230), 255)
    tinted = ImageOps.colorize(coat(animal, side), "black", tuple(rng.integers(130, 256, 3)))
    shear = 1, bend, -bend * SIZE / 2, 0, 1, 0
    tinted = tinted.transform(tinted.size, Image.Transform.AFFINE, shear)
    turn = degrees, Image.Resampling.BICUBIC
    image.paste(tinted.rotate(*turn), mask=body.rotate(*turn))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return path


def survey(folder, animals):
    """catalogue.csv names each animal's two flanks. season.csv has them again, turned."""
    tables = {"catalogue": ["path,identity,encounter,side,role"]}
    tables["season"] = tables["catalogue"].copy()
    for animal in range(animals):
        for side in ("left", "right"):
            photo(folder / f"old{animal}{side}.png", animal, side)
            photo(folder / f"new{animal}{side}.png", animal, side, 1, 90 * (animal + 1))
            tables["catalogue"].append(f"old{animal}{side}.png,N{animal},{animal},{side},gallery")
            tables["season"].append(f"new{animal}{side}.png,,{animal},{side},probe")
    for name, lines in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(lines))
    return folder / "catalogue.csv", folder / "season.csv"
