"""Drawing probes, a gallery and unseen people from a session's labelled items."""

from dataclasses import dataclass

import numpy as np

from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.errors import ReidError
from reid_desktop.simulation.plan import Plan
from reid_desktop.workflow.session import Session

JUNK, DISTRACTOR = "-1", "0000"
"""The truth labels that are no person in Market-1501."""

FEWEST_PEOPLE = 6
MOST_PEOPLE = 1000
MOST_UNSEEN = 501
MOST_GALLERY = 35_574
"""The size of the paper's open-world gallery."""


@dataclass(frozen=True)
class Trial:
    """One split. Methods number its items in the order of `rows`: probes, then gallery."""

    probes: Ints
    gallery: Ints
    mistaken: Mask
    """The probes that the operator will match to someone else."""
    unseen: Ints
    """(people, 2) rows: a probe and its match for people who take no part in the review."""
    is_timed: bool = False
    """Whether the product is given the items' times."""

    @property
    def rows(self) -> Ints:
        return np.concatenate([self.probes, self.gallery])


class Population:
    """Who each row shows, and from which view: a match counts only across views."""

    def __init__(self, session: Session) -> None:
        catalogue = session.workspace.catalogue
        self._has_times = session.uses_times and session.time_range() is not None
        self.notes: list[str] = []
        """What a reader of the figures must know about this data."""
        codes, names = catalogue.truth
        if not names:
            codes, names = catalogue.imported_names
            self.notes.append("There are no truth labels, so the names given at import stand in.")
        self._is_junk = np.array([*(name == JUNK for name in names), False])[codes]
        is_nobody = np.array([*(name in (JUNK, DISTRACTOR) for name in names), True])[codes]
        self.people = np.where(is_nobody, -1, codes)
        if not (self.people >= 0).any():
            raise ReidError(
                f"{session.path} has no truth labels, so no accuracy can be measured; import a "
                "manifest with a 'truth' column, a folder per identity or a labelled data set."
            )
        self.views = catalogue.cameras.codes
        self._matchable = self._seen_in_two_views()
        if len(self._matchable) < FEWEST_PEOPLE:
            tracks = catalogue.tracks.codes
            self.views = np.where(tracks >= 0, tracks, len(tracks) + np.arange(len(tracks)))
            self._matchable = self._seen_in_two_views()
            self.notes.append(
                "Too few people were seen by two cameras, so any image outside the probe's track "
                "counts as a match. That is easier than matching across cameras."
            )
        if len(self._matchable) < FEWEST_PEOPLE:
            raise ReidError(
                f"Simulating needs {FEWEST_PEOPLE} labelled people who each have two images from "
                f"different cameras or tracks, and {session.path} has {len(self._matchable)}."
            )

    def draw(self, plan: Plan, split: int) -> Trial:
        rng = np.random.default_rng([plan.seed, split])
        everyone = [self._matchable[place] for place in rng.permutation(len(self._matchable))]
        size = min(plan.people or min(MOST_PEOPLE, 2 * len(everyone) // 3), len(everyone))
        pairs = np.array([self._pair(rows, rng) for rows in everyone[: size + MOST_UNSEEN]])
        probes, matches = pairs[: min(plan.probes, size)].T
        absent = _some(plan.no_match, len(probes), rng)
        if absent.all():
            raise ReidError(f"None of the {len(probes)} probes would have a match to find.")

        if plan.wants_every_sighting:
            others = zip(everyone, pairs[:size, 0], strict=False)
            pool = np.concatenate([self._sightings(rows, probe, plan) for rows, probe in others])
            pool = pool[~np.isin(pool, probes)]
        else:
            pool = pairs[:size, 1]
        pool = pool[~np.isin(self.people[pool], self.people[probes[absent]])]
        if plan.protocol == "open-world":
            taken = self.people[[*probes, *pairs[size:, 0]]]
            pool = np.concatenate(
                [pool, np.flatnonzero(~np.isin(self.people, taken) & ~self._is_junk)]
            )
        needed = matches[~absent]
        spare = rng.permutation(np.setdiff1d(pool, needed))[: max(0, MOST_GALLERY - len(needed))]
        # Shuffled, because equal scores rank in import order.
        gallery = rng.permutation(np.concatenate([needed, spare]))
        mistaken = _some(plan.wrong_matches, len(probes), rng)
        return Trial(probes, gallery, mistaken, pairs[size:], plan.times and self._has_times)

    def _seen_in_two_views(self) -> list[Ints]:
        rows = np.argsort(self.people, kind="stable")[np.count_nonzero(self.people < 0) :]
        groups = np.split(rows, np.flatnonzero(np.diff(self.people[rows])) + 1)
        return [group for group in groups if np.ptp(self.views[group])]

    def _pair(self, rows: Ints, rng: np.random.Generator) -> tuple[int, int]:
        probe = rng.choice(rows)
        return probe, rng.choice(rows[self.views[rows] != self.views[probe]])

    def _sightings(self, rows: Ints, probe: int, plan: Plan) -> Ints:
        across = self.views[rows] != self.views[probe]
        return rows[across] if plan.protocol == "cross-camera" else rows


def _some(share: float, count: int, rng: np.random.Generator) -> Mask:
    return rng.permutation(count) < round(share * count)
