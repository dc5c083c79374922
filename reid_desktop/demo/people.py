"""What stays the same about a person from one sighting to the next."""

from dataclasses import dataclass
from random import Random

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
