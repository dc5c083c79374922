"""Drawing in body units: x runs from the spine, y from the crown (0) to the soles (180)."""

from dataclasses import dataclass
from itertools import pairwise
from math import hypot

from PIL.ImageDraw import ImageDraw

from reid_desktop.workflow.demo.people import Colour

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
