"""A route drawn against time, with a lane for every camera."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from reid_desktop.domain.route import Route
from reid_desktop.domain.wording import camera_name
from reid_desktop.exporters.printing.document import (
    ACCENT,
    INK,
    MUTED,
    RULE,
    SHADE,
    WIDTH,
    Bar,
    Block,
    Drawing,
    Label,
    Line,
    Paragraph,
)

NAMES, LANE, BAR, NARROWEST_BAR = 30, 5.2, 2.2, 0.7
"""Millimetres."""
MOST_LANES, MOST_TICKS, LONGEST_NAME = 40, 7, 22
LEGEND = (
    "Numbered bars are visits. Grey is the period of each camera's material. The lines only "
    "join visits in time order; nothing was observed along them."
)


def timeline(route: Route) -> Iterator[Block]:
    axis, visits = route.axis(), route.timed()
    if not axis:
        return
    visited = dict.fromkeys(camera for _, camera, _ in visits)
    cameras = list(dict.fromkeys([*route.coverage, *visited]))
    if len(cameras) > MOST_LANES:
        cameras = list(dict.fromkeys([*visited, *cameras]))[:MOST_LANES]
        yield Paragraph(f"The timeline has room for {MOST_LANES} of the cameras.", MUTED)
    middles = {camera: (place + 0.75) * LANE for place, camera in enumerate(cameras)}
    bottom, visits = (len(cameras) + 0.25) * LANE, [v for v in visits if v[1] in middles]

    def x(time: datetime) -> float:
        return round(NAMES + axis.share(time) * (WIDTH - NAMES), 2)

    shapes: list[Bar | Line | Label] = []
    for camera, y in middles.items():
        name = camera_name(camera) if camera else "No camera"
        short = name if len(name) <= LONGEST_NAME else f"{name[:10]}…{name[-11:]}"
        shapes += Label(0, y + 0.8, short, INK), Line(NAMES, y, WIDTH, y, RULE)
        for start, end in route.coverage.get(camera, ()):
            shapes.append(Bar(x(start), y - BAR / 2, x(end) - x(start), BAR, SHADE))
    for share, text in axis.ticks(MOST_TICKS):
        at = NAMES + share * (WIDTH - NAMES)
        shapes += Line(at, 1, at, bottom, RULE), Label(at, bottom + 3, text, centred=True)
    for (_, left, (_, end)), (_, reached, (start, _)) in pairwise(visits):
        shapes.append(Line(x(min(end, start)), middles[left], x(start), middles[reached], MUTED))
    numbered = dict.fromkeys(cameras, 0.0)
    for number, camera, (start, end) in visits:
        width, y = max(x(end) - x(start), NARROWEST_BAR), middles[camera]
        shapes.append(Bar(x(start), y - BAR / 2, width, BAR, ACCENT))
        if (centre := x(start) + width / 2) > numbered[camera]:
            shapes.append(Label(centre, y - BAR / 2 - 0.5, str(number), ACCENT, centred=True))
            numbered[camera] = centre + 1.6 * len(str(number + 1))
    yield Drawing("Visits by camera and time", bottom + 4, shapes)
    yield Paragraph(LEGEND, MUTED)
