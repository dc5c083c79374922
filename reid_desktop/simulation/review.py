"""The simulated operator: reads pages from the top, and errs as often as the plan says."""

from dataclasses import dataclass

import numpy as np

from reid_desktop.domain.arrays import Ints
from reid_desktop.simulation.methods import SearchMethod
from reid_desktop.simulation.plan import Plan
from reid_desktop.simulation.trials import Population, Trial


@dataclass(frozen=True)
class Review:
    """One probe's review. `found`, `images` and ranks count matches from another view only."""

    found: bool
    images: int | None
    """Looked at up to the first match, scrolling on past the last page. None if it never comes."""
    looked_at: int
    """On the pages alone."""
    clicks: int
    sightings: int
    found_by_page: list[int]
    """How many sightings were confirmed by the end of each page of the plan, read or not."""
    pages: int
    first_sight: Ints
    """The ranks of the matches before any feedback on this probe."""
    after_feedback: Ints
    """The same at the end, with confirmed items at the top, as the paper counts."""

    @property
    def sightings_found(self) -> int:
        return self.found_by_page[-1]

    @property
    def has_match(self) -> bool:
        return len(self.first_sight) > 0


class Operator:
    def __init__(
        self, method: SearchMethod, population: Population, trial: Trial, plan: Plan
    ) -> None:
        self._method, self._trial, self._plan = method, trial, plan
        self._people, self._views = population.people[trial.rows], population.views[trial.rows]
        self._rng = np.random.default_rng(plan.seed)

    def review(self, probe: int) -> Review:
        same = np.flatnonzero(self._people == self._people[probe])
        sightings = set(same.tolist()) - {probe}
        matches = set(same[self._views[same] != self._views[probe]].tolist())
        easy = sightings - matches

        first_sight = _ranks(self._ranking_with(probe, matches), matches, easy)
        seen, by_page, clicks = self._read_pages(probe, sightings)
        confirmed = [item for page in by_page for item in page]
        counts = [len(sightings.intersection(page)) for page in by_page]
        rest = self._ranking_with(probe, matches.difference(confirmed))
        found = not matches.isdisjoint(confirmed)
        # A match that was overlooked has to be come upon again.
        order = list(dict.fromkeys([i for i in seen if i in confirmed or i not in matches] + rest))
        is_reached = found or (bool(matches) and sightings.issuperset(confirmed))
        return Review(
            found=found,
            images=int(_ranks(order, matches, set())[0]) if is_reached else None,
            looked_at=len(seen),
            clicks=clicks,
            sightings=len(sightings),
            found_by_page=[sum(counts[: page + 1]) for page in range(self._plan.pages)],
            pages=len(by_page),
            first_sight=first_sight,
            after_feedback=_ranks(confirmed + rest, matches, easy),
        )

    def _read_pages(
        self, probe: int, sightings: set[int]
    ) -> tuple[list[int], list[list[int]], int]:
        """Returns the items looked at, those confirmed on each page, and the number of verdicts."""
        plan, method = self._plan, self._method
        seen: list[int] = []
        confirmed: list[list[int]] = []
        negatives = 0
        for _ in range(plan.pages):
            if seen and plan.stops_on_advice and method.probably_done(probe):
                break
            page = [item for item in method.rank(probe, plan.page_size) if item not in seen]
            if not page:
                break
            chosen = [item for item in page if item in sightings and not self._overlooks()]
            if self._trial.mistaken[probe] and not seen:
                # The likeliest mistake: the best-ranked stranger.
                stranger = [item for item in page if item not in sightings][:1]
                chosen = stranger + chosen
            if chosen and not plan.wants_every_sighting:
                method.judge(probe, chosen[:1], "match")
                seen += page[: page.index(chosen[0]) + 1]
                return seen, [*confirmed, chosen[:1]], negatives + 1
            seen += page
            confirmed.append(chosen)
            if chosen:
                method.judge(probe, chosen, "match")
            else:
                chosen = [page[self._rng.integers(len(page))]]
                method.judge(probe, chosen, "strong-negative")
                negatives += 1
            method.pass_over(probe, [item for item in page if item not in chosen])
        return seen, confirmed, negatives + sum(map(len, confirmed))

    def _overlooks(self) -> bool:
        return bool(self._plan.overlooks) and self._rng.random() < self._plan.overlooks

    def _ranking_with(self, probe: int, wanted: set[int]) -> list[int]:
        """The ranking as far down as these items. Any that it does not offer come last."""
        top = self._plan.page_size
        while wanted:
            ranking = self._method.rank(probe, top)
            missing = wanted.difference(ranking)
            if not missing or len(ranking) < top:
                return ranking + sorted(missing)
            top *= 5  # The whole ranking of a large gallery is slow to list.
        return []


def _ranks(order: list[int], wanted: set[int], ignored: set[int]) -> Ints:
    """Market-1501's rule ignores the probe's person on the probe's own camera."""
    return np.flatnonzero([item in wanted for item in order if item not in ignored]) + 1
