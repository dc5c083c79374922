"""What the ranker has learned, in words: why a candidate is there, and the transit times."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.ensemble import EVIDENCE
from reid_desktop.domain.wording import camera_name, duration
from reid_desktop.learning.evidence.routes import Passages, clock_shifts, usual_gaps
from reid_desktop.learning.evidence.transit import Pairs, Timeline
from reid_desktop.learning.scorer import Scorer, Search
from reid_desktop.workflow.review.candidates import query_of
from reid_desktop.workflow.workspace import View

TELLING = 1.0
"""Evidence is worth a mention from these log odds on."""
STRONG = 3.0
"""Below these log odds, the markings of strangers often agree as well."""
LOOKS = (6, "looks very alike"), (0, "looks alike"), (-np.inf, "looks only a little alike")
"""By how far its looks, in log odds, lead those of the fifth nearest stranger."""


class TransitTime(NamedTuple):
    origin: str
    goal: str
    usual: str
    """Such as '40 s (31 s to 52 s)': the median, and the middle half."""
    pairs: int
    """How many likely and confirmed matches took this route."""


@dataclass(frozen=True)
class Transits:
    routes: list[TransitTime]
    """The busiest first."""
    warnings: list[str]
    """A sentence for each clock that looks wrong."""
    problem: str = ""
    """Why there are no routes, if there are none."""


def reason(view: View, probe: int, item: int) -> str:
    """Such as '40 s after Hall, as is usual; looks alike'."""
    scorer, query = view.scorer(), query_of(view, probe)
    search = scorer.search(query)
    values = search.evidence(np.array([item]))[0]
    odds = dict.fromkeys(EVIDENCE, 0.0)
    for term, value in zip(scorer.terms, (values * scorer.weights).tolist(), strict=True):
        if term.kind:
            odds[term.kind] += value
    looks = max(values[at] for at, term in enumerate(scorer.terms) if term.name == "nearest")
    parts = [
        *_timing(view, scorer, search, item),
        *(
            f"{EVIDENCE[kind].lower()} {'partly ' * (odds[kind] < STRONG)}agree"
            for extra in scorer.extras
            if (kind := extra.term.kind) and odds[kind] > TELLING
        ),
        next(words for least, words in LOOKS if looks > least),
    ]
    if odds["neighbours"] > TELLING:
        parts.append("a close neighbour")
    elif odds["neighbours"] < -TELLING and len(query.rejected):
        parts.append("like those set aside")
    text = "; ".join(parts)
    return text[0].upper() + text[1:]


def _timing(view: View, scorer: Scorer, search: Search, item: int) -> list[str]:
    """Measured from the sighting that makes this one's time likeliest."""
    catalogue, tracks = view.catalogue, scorer.adaptation.tracks
    anchors = search.anchors[np.isfinite(catalogue.times[search.anchors] - catalogue.times[item])]
    if not scorer.transit or not len(anchors):
        return []
    odds = scorer.transit.evidence(tracks[anchors], tracks[[item]])
    anchor, best = anchors[odds.argmax()], odds.max()
    ends = [scorer.adaptation.rows_of(tracks[[row]]) for row in (anchor, item)]
    rows, sides = np.concatenate(ends), np.repeat([0, 1], list(map(len, ends)))
    timeline = Timeline.of(catalogue.cameras.codes[rows], catalogue.times[rows], sides)
    gap = timeline.gaps(np.array([0]), np.array([1])).item()
    if abs(gap) < 0.5 and not abs(best) > TELLING:  # As with dates alone.
        return []
    camera = catalogue.item(int(anchor)).camera
    place = camera_name(camera) if camera else "the other sighting"
    when = f"{duration(abs(gap))} {'after' if gap > 0 else 'before'}"
    remark = ", as is usual" if best > TELLING else ", which is unusual" * bool(best < -TELLING)
    return [f"{when if abs(gap) >= 0.5 else 'at the same time as'} {place}{remark}"]


def transits(view: View) -> Transits:
    """By the clocks as they are set now, so that a warning ends when its clock is put right."""
    if not view.uses_times:
        return Transits([], [], "Times are turned off, and play no part in the ranking.")
    scorer = view.scorer() if len(view.catalogue) else None
    if not scorer or not scorer.transit:
        return Transits([], [], "The items have no times to learn from.")
    catalogue, adaptation = view.catalogue, scorer.adaptation
    (codes, names), tracks = catalogue.cameras, adaptation.tracks
    rulings = view.ledger.rulings_from()
    matches = np.array([(j.row, j.item) for _, _, j in rulings if j.kind == "match"], int)
    timeline = Timeline.of(codes, catalogue.times, tracks)
    first, second, _ = adaptation.pairs.joined(Pairs.of(tracks[matches])).timed(timeline)
    origins, goals = (codes[adaptation.first_rows(side)] for side in (first, second))
    # The wrong ones among the likely matches lie off the peaks.
    kept = (scorer.transit.evidence(first, second) > TELLING) & (origins != goals)
    kept &= (origins >= 0) & (goals >= 0)
    passages = Passages(origins[kept], goals[kept], timeline.gaps(first[kept], second[kept]))
    places = list(map(camera_name, names))
    routes = [
        TransitTime(places[a], places[b], "{1} ({0} to {2})".format(*map(duration, gaps)), pairs)
        for a, b, gaps, pairs in usual_gaps(passages)
    ]
    warnings = [
        f"The clock of {places[camera]} seems to be about {duration(abs(seconds))} "
        f"{'ahead of' if seconds > 0 else 'behind'} the rest"
        f"{', for part of the time' * is_partial}."
        for camera, seconds, is_partial in clock_shifts(passages)
    ]
    problem = "No route between cameras stands out yet. Each match helps to find them."
    return Transits(routes, warnings, "" if routes else problem)
