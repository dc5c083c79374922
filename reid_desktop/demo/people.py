"""Synthetic people: what stays the same about each, and how one is drawn in mid-stride."""

from dataclasses import dataclass
from itertools import pairwise
from math import hypot
from random import Random

from PIL.ImageDraw import ImageDraw

Colour = tuple[int, int, int]

SKIN = [(241, 200, 172), (226, 176, 140), (198, 143, 104), (158, 106, 72), (106, 70, 50)]
HAIR = [(28, 24, 24), (28, 24, 24), (66, 44, 32), (112, 72, 42), (196, 160, 98), (168, 166, 164)]
# Few colours, as in a real street, so that everybody has look-alikes.
TOPS = [
    (40, 42, 48), (226, 226, 222), (128, 132, 138), (44, 62, 110), (176, 52, 50),
    (70, 118, 86), (214, 172, 70),
]  # fmt: skip
BOTTOMS = [(34, 35, 40), (48, 64, 98), (88, 116, 152), (104, 106, 110), (176, 158, 124)]
SHOES = [(26, 26, 28), (228, 228, 226), (92, 60, 40)]


@dataclass(frozen=True)
class Person:
    build: float
    skin: Colour
    hair: Colour
    haircut: str
    top: Colour
    trim: Colour
    """The second colour of the top: its stripes, its print or the shirt under a jacket."""
    top_style: str
    long_sleeves: bool
    bottom: Colour
    bottom_style: str
    shoes: Colour
    bag: str | None
    bag_colour: Colour


def random_person(rng: Random) -> Person:
    def near(colour: Colour) -> Colour:
        red, green, blue = (channel + rng.randint(-9, 9) for channel in colour)
        return red, green, blue

    top, trim, bag_colour = rng.sample(TOPS, 3)
    style = rng.choice(["plain", "plain", "plain", "stripes", "checks", "print", "jacket", "coat"])
    haircut = rng.choice(["short", "short", "short", "cap", "bob", "long", "bun"])
    skirts = ["skirt", "skirt"] if haircut in ("bob", "long", "bun") else []
    return Person(
        build=rng.uniform(0.88, 1.2),
        skin=near(rng.choice(SKIN)),
        hair=near(rng.choice(HAIR)),
        haircut=haircut,
        top=near(top),
        trim=near(trim),
        top_style=style,
        long_sleeves=style in ("jacket", "coat") or rng.random() < 0.4,
        bottom=near(rng.choice(BOTTOMS)),
        bottom_style=rng.choice(["trousers", "trousers", "trousers", "shorts", *skirts]),
        shoes=near(rng.choice(SHOES)),
        bag=rng.choice([None, None, "backpack", "satchel", "carrier"]),
        bag_colour=near(bag_colour),
    )


def shade(colour: Colour, factor: float) -> Colour:
    red, green, blue = (min(255, round(channel * factor)) for channel in colour)
    return red, green, blue


Point = tuple[float, float]
Joint = tuple[float, float, float]
"""A point with the radius of the limb there."""


@dataclass(frozen=True)
class Pen:
    canvas: ImageDraw
    origin: Point
    scale: Point
    """Pixels a unit. A negative x mirrors the figure."""
    lean: float

    def polygon(self, colour: Colour, *points: Point) -> None:
        self.canvas.polygon([self._pixel(x, y) for x, y in points], fill=colour)

    def box(self, colour: Colour, left: float, top: float, right: float, bottom: float) -> None:
        self.polygon(colour, (left, top), (right, top), (right, bottom), (left, bottom))

    def oval(self, colour: Colour, x: float, y: float, across: float, down: float) -> None:
        column, row = self._pixel(x, y)
        wide, high = across * abs(self.scale[0]), down * self.scale[1]
        self.canvas.ellipse((column - wide, row - high, column + wide, row + high), fill=colour)

    def limb(self, colour: Colour, *joints: Joint, rounded: bool = True) -> None:
        """A tapering tube through the joints. A hem is cut straight instead of `rounded`."""
        for (x0, y0, r0), (x1, y1, r1) in pairwise(joints):
            length = hypot(x1 - x0, y1 - y0)
            across, down = (y1 - y0) / length, (x0 - x1) / length
            self.polygon(
                colour,
                (x0 + across * r0, y0 + down * r0),
                (x1 + across * r1, y1 + down * r1),
                (x1 - across * r1, y1 - down * r1),
                (x0 - across * r0, y0 - down * r0),
            )
        for x, y, radius in joints if rounded else joints[:-1]:
            self.oval(colour, x, y, radius, radius)

    def _pixel(self, x: float, y: float) -> Point:
        x += self.lean * (90 - y)
        return self.origin[0] + x * self.scale[0], self.origin[1] + y * self.scale[1]


EYES = (44, 34, 32)


@dataclass(frozen=True)
class Figure:
    pen: Pen
    person: Person
    from_behind: bool
    turn: float
    """From 0, square to the camera, to 1, half in profile."""
    stride: float
    """From -1 to 1: which leg is ahead, and how far."""

    def draw(self) -> None:
        self._arm(+1)
        for side in (+1, -1):
            self._leg(side)
        self._hips()
        self._torso()
        self._pattern()
        self._arm(-1)
        self._bag()
        self._head()

    @property
    def _width(self) -> float:
        """Half the width of the chest, as the camera sees it."""
        return 16 * self.person.build * (1 - 0.22 * self.turn)

    def _leg(self, side: int) -> None:
        pen, person = self.pen, self.person
        ahead = side * self.stride
        swing = ahead * (2 + 17 * self.turn)
        lift = max(0, -ahead) * 9
        x = side * self._width * 0.46
        hip = (x, 94, 8 * person.build)
        knee = (x * 0.9 + swing * 0.5 + 3 * self.turn, 130 - lift / 3, 6 * person.build)
        ankle = (x * 0.7 + swing, 172 - lift, 4.2)
        light = 1 if ahead > 0 else 0.84
        calf = _between(knee, ankle, 0.35, 5 * person.build)
        pen.limb(shade(person.skin, light), (x, 94, 7), (*knee[:2], 4.6), calf, (*ankle[:2], 2.7))
        toe = (ankle[0] + side + 8 * self.turn, ankle[1] + 5, 3.4)
        pen.limb(person.shoes, (ankle[0], ankle[1] + 2.5, 3.7), toe)
        cloth = shade(person.bottom, light)
        if person.bottom_style == "trousers":
            pen.limb(cloth, hip, knee, ankle, rounded=False)
        elif person.bottom_style == "shorts":
            pen.limb(cloth, hip, _between(hip, knee, 0.85, knee[2] + 1), rounded=False)

    def _hips(self) -> None:
        waist = self._width * 0.9
        if self.person.bottom_style != "skirt":
            self.pen.box(self.person.bottom, -waist, 82, waist, 98)
            return
        hem = waist + 7
        self.pen.polygon(
            self.person.bottom, (-waist, 82), (waist, 82), (hem, 126), (0, 129), (-hem, 126)
        )
        for fold in (-0.5, 0.1, 0.6):
            dark = shade(self.person.bottom, 0.82)
            self.pen.limb(dark, (fold * waist, 98, 0.2), (fold * hem, 126, 0.8))

    def _torso(self) -> None:
        person, width = self.person, self._width
        self.pen.limb(shade(person.skin, 0.85), (0, 20, 4.2), (0, 31, 4.6))
        hem = (width * 1.2, 116) if person.top_style == "coat" else (width, 90)
        outline = [(5, 29), (width + 1, 34), (width, 52), (width * 0.9, 72), hem]
        mirrored = [(-x, y) for x, y in reversed(outline)]
        neckline = (self.turn * 2, 30 if self.from_behind else 35)
        self.pen.polygon(person.top, *outline, (0, hem[1] + 2), *mirrored, neckline)

    def _pattern(self) -> None:
        pen, person, width = self.pen, self.person, self._width * 0.93
        middle = 5 * self.turn
        match person.top_style, self.from_behind:
            case "stripes", _:
                for y in range(39, 88, 8):
                    pen.box(person.trim, -width, y, width, y + 3.4)
            case "checks", _:
                for y in range(39, 88, 8):
                    pen.box(shade(person.top, 0.68), -width, y, width, y + 2.4)
                for x in (-0.75, -0.25, 0.25, 0.75):
                    pen.box(person.trim, x * width - 0.6, 36, x * width + 0.6, 90)
            case "print", False:
                pen.oval(person.trim, middle, 54, 7.5, 8)
                pen.box(person.top, middle - 8, 53, middle + 8, 55)
            case "jacket", False:
                pen.box(person.trim, middle - 4.5, 35, middle + 4.5, 90)
            case "coat", _:
                pen.box(shade(person.top, 0.7), -width, 74, width, 77)
                pen.box(shade(person.top, 0.7), middle - 0.5, 38, middle + 0.5, 117)

    def _arm_joints(self, side: int) -> tuple[Joint, Joint, Joint]:
        swing = -side * self.stride * (2 + 11 * self.turn)
        x = side * (self._width + 0.5 - 2 * self.turn)
        shoulder = (x - side, 38, 5 * self.person.build)
        elbow = (x + side * 3.5 + swing * 0.4, 64, 4.2 * self.person.build)
        return shoulder, elbow, (x + side * 3 + swing + 3 * self.turn, 88 - abs(swing) / 3, 3.2)

    def _arm(self, side: int) -> None:
        pen, person = self.pen, self.person
        shoulder, elbow, wrist = self._arm_joints(side)
        light = 0.92 if side < 0 else 0.82
        skin, sleeve = shade(person.skin, light), shade(person.top, light)
        hand = _between(elbow, wrist, 1.22, 3)
        pen.limb(skin, (*shoulder[:2], 4), (*elbow[:2], 3.5), (*wrist[:2], 2.3), hand)
        if person.long_sleeves:
            pen.limb(sleeve, shoulder, elbow, wrist, rounded=False)
        else:
            pen.limb(sleeve, shoulder, _between(shoulder, elbow, 0.66, shoulder[2]), rounded=False)

    def _bag(self) -> None:
        pen, colour, width = self.pen, self.person.bag_colour, self._width
        dark = shade(colour, 0.72)
        match self.person.bag, self.from_behind:
            case "backpack", True:
                x = -5 * self.turn
                pen.limb(colour, (x, 48, 11), (x, 79, 12.5), rounded=False)
                pen.limb(colour, (x - 8, 78, 4.5), (x + 8, 78, 4.5))
                pen.box(dark, x - 8, 63, x + 8, 78)
            case "backpack", False:
                for side in (-1, 1):
                    pen.limb(dark, (side * width * 0.6, 33, 1.9), (side * width * 0.8, 64, 1.3))
            case "satchel", _:
                pen.limb(dark, (width * 0.6, 32, 1.2), (-width * 0.8, 84, 1.2))
                pen.box(colour, -width - 6, 82, -width + 11, 101)
                pen.box(dark, -width - 6, 82, -width + 11, 89)
            case "carrier", _:
                x, y, _ = self._arm_joints(-1)[2]
                pen.limb(dark, (x - 4, y + 15, 0.6), (x, y + 5, 0.6), (x + 4, y + 15, 0.6))
                pen.polygon(
                    colour, (x - 7, y + 14), (x + 7, y + 14), (x + 9, y + 38), (x - 9, y + 38)
                )

    def _head(self) -> None:
        pen, person = self.pen, self.person
        length = {"bob": 24, "long": 44}.get(person.haircut)
        if length:
            for x in (-7, 0, 7) if self.from_behind else (-7, 7):
                pen.limb(
                    person.hair, (x * 0.8, 10, 4.6), (x, length, 4.2 if self.from_behind else 3)
                )
        pen.oval(person.hair, 0, 10.5, 9.4, 10.5)
        if person.haircut == "bun":
            pen.oval(shade(person.hair, 0.85), -3 * self.turn, 0, 4.6, 4.2)
        if not self.from_behind:
            self._face(2.6 * self.turn)
        if person.haircut == "cap":
            pen.oval(person.trim, 0, 5, 9.6, 6)
            pen.oval(shade(person.trim, 0.75), 5 * self.turn, 9, 10, 2)

    def _face(self, x: float) -> None:
        pen, skin = self.pen, self.person.skin
        pen.oval(skin, x * 0.7, 15.5, 7.5, 10)
        pen.oval(self.person.hair, x - 2, 5.5, 7, 3.8)
        for side in (-1, 1):
            pen.oval(EYES, x * 1.4 + side * 3.1, 14, 0.9, 0.7)
        pen.oval(shade(skin, 0.85), x * 1.7, 17.3, 0.9, 1.3)
        pen.oval(shade(skin, 0.7), x * 1.4, 21, 2.1, 0.5)


def _between(start: Joint, end: Joint, share: float, radius: float) -> Joint:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1]), radius
