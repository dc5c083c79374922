"""Each camera's scenery and light, and the picture that it takes of a passer-by."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import sin
from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from reid_desktop.demo.people import Colour, Figure, Pen, Person, shade

WIDTH, HEIGHT = 112, 224
OVERSAMPLING = 2  # Pillow draws without anti-aliasing.
SCENE = (8 * WIDTH, 3 * HEIGHT // 2)
FRAME = (640, SCENE[1])
HORIZON = SCENE[1] // 2


@dataclass(frozen=True)
class Camera:
    name: str
    wall: Colour
    fittings: Colour
    """Of the doors, windows or shrubs along the wall."""
    ground: Colour
    light: tuple[float, float, float]
    haze: int

    def photograph(self, person: Person, rng: Random, *, poorly: bool) -> Image.Image:
        """`poorly` is half in shadow and badly framed, as a probe often is."""
        left, top = rng.randrange(SCENE[0] - WIDTH), rng.randrange(SCENE[1] - HEIGHT)
        picture = self._scene.crop((left, top, left + WIDTH, top + HEIGHT))
        figure = _pose(person, rng, poorly)
        picture.paste(figure, mask=figure)
        if poorly:
            picture = _sunlit_in_part(picture, rng)
        warmth = rng.uniform(-0.1, 0.1)
        return self._exposed(picture, rng.uniform(0.8, 1.16), warmth)

    def frame(self, walkers: Iterable[tuple[Person, float, bool]]) -> Image.Image:
        """Of a video. Each walker has come a share of the way across, perhaps leftwards."""
        picture = self._scene.crop((0, 0, *FRAME))
        for person, way, leftwards in walkers:
            figure = _walking(person, sin(way * 32), leftwards)
            left = (1 - way if leftwards else way) * (FRAME[0] + WIDTH) - WIDTH
            picture.paste(figure, (round(left), FRAME[1] - HEIGHT - 16), figure)
        return self._exposed(picture, 1, 0)

    def _exposed(self, picture: Image.Image, exposure: float, warmth: float) -> Image.Image:
        weather = (1 + warmth, 1, 1 - warmth)
        gains = [exposure * gain * tint for gain, tint in zip(self.light, weather, strict=True)]
        red, green, blue = (gain * (1 - self.haze / 255) for gain in gains)
        matrix = (red, 0, 0, self.haze, 0, green, 0, self.haze, 0, 0, blue, self.haze)
        return picture.convert("RGB", matrix)

    @cached_property
    def _scene(self) -> Image.Image:
        rng = Random(self.name)
        width, height = SCENE
        scene = Image.new("RGB", SCENE, self.wall)
        canvas = ImageDraw.Draw(scene)
        for x in range(0, width, 74):
            colour = shade(self.fittings, rng.uniform(0.7, 1.3))
            box = (x, rng.randrange(70), x + rng.randrange(30, 62), HORIZON - rng.choice([0, 40]))
            canvas.rectangle(box, fill=colour, outline=shade(self.wall, 0.75), width=3)
        y, depth = HORIZON, 9
        while y < height:
            for x in range(-rng.randrange(40), width, 3 * depth):
                slab = shade(self.ground, rng.uniform(0.93, 1.07))
                canvas.rectangle((x, y, x + 3 * depth, y + depth), slab, shade(self.ground, 0.86))
            y, depth = y + depth, depth + 3
        return scene.filter(ImageFilter.GaussianBlur(1.6))


CAMERAS = (
    Camera("Entrance", (196, 190, 178), (96, 122, 140), (158, 154, 148), (1.04, 1.02, 0.98), 6),
    Camera("Hall", (206, 186, 156), (132, 92, 62), (186, 170, 146), (1.08, 0.94, 0.72), 10),
    Camera("Platform", (150, 158, 166), (70, 86, 112), (124, 128, 134), (0.82, 0.96, 1.14), 16),
    Camera("Car park", (140, 142, 136), (84, 88, 86), (106, 108, 108), (0.86, 0.94, 0.8), 8),
    Camera("Garden", (126, 150, 104), (70, 108, 66), (184, 172, 152), (1.12, 1.1, 1.02), 30),
)


def _pose(person: Person, rng: Random, poorly: bool) -> Image.Image:
    """The person on a clear ground, framed as loosely as a detector would."""
    layer = Image.new("RGBA", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING))
    canvas = ImageDraw.Draw(layer)
    unit = layer.height / 180 * (rng.uniform(0.7, 0.76) if poorly else rng.uniform(0.8, 0.95))
    x = layer.width * (rng.choice([0.32, 0.68]) if poorly else rng.uniform(0.4, 0.6))
    y = (layer.height - 180 * unit) * rng.uniform(0.3, 0.8)
    canvas.ellipse((x - 26 * unit, y + 171 * unit, x + 26 * unit, y + 184 * unit), (0, 0, 0, 60))
    pen = Pen(canvas, (x, y), (rng.choice([-1, 1]) * unit * 1.08, unit), rng.uniform(-0.02, 0.04))
    Figure(pen, person, rng.random() < 0.4, turn=rng.random(), stride=rng.uniform(-1, 1)).draw()
    return _rounded(layer.reduce(OVERSAMPLING))


def _walking(person: Person, stride: float, leftwards: bool) -> Image.Image:
    layer = Image.new("RGBA", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING))
    unit = layer.height / 200
    scale = (-unit if leftwards else unit, unit)
    pen = Pen(ImageDraw.Draw(layer), (layer.width / 2, 10 * unit), scale, 0.02)
    Figure(pen, person, from_behind=False, turn=1, stride=stride).draw()
    return _rounded(layer.reduce(OVERSAMPLING))


def _sunlit_in_part(picture: Image.Image, rng: Random) -> Image.Image:
    """The edge of a roof's shadow slants across the picture."""
    sun = Image.new("L", picture.size)
    left, right = (HEIGHT * rng.uniform(0.25, 0.7) for _ in range(2))
    ImageDraw.Draw(sun).polygon([(0, left), (WIDTH, right), (WIDTH, HEIGHT), (0, HEIGHT)], 255)
    lit = picture.convert("RGB", (1.2, 0, 0, 26, 0, 1.12, 0, 18, 0, 0, 0.95, 6))
    shaded = picture.convert("RGB", (0.74, 0, 0, 0, 0, 0.76, 0, 0, 0, 0, 0.82, 4))
    return Image.composite(lit, shaded, sun.filter(ImageFilter.GaussianBlur(3)))


def _rounded(figure: Image.Image) -> Image.Image:
    """Darken the edges that face away from the light, so that the body has volume."""
    lit = ImageChops.offset(figure.getchannel("A"), -3, 0).filter(ImageFilter.BoxBlur(4))
    lit = lit.point([130 + level * 125 // 255 for level in range(256)])
    return ImageChops.multiply(
        figure, Image.merge("RGBA", (lit, lit, lit, Image.new("L", lit.size, 255)))
    )
