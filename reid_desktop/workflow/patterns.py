"""Finding and matching the points of a session's photos, as a job beside review."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import pairwise, zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from reid_desktop.domain.arrays import Arrays, Ints, Mask
from reid_desktop.domain.errors import DamagedFile, ReidError
from reid_desktop.domain.items import Item
from reid_desktop.domain.progress import Progress, watched
from reid_desktop.features import workers
from reid_desktop.learning.evidence.adaptation import own_tracks
from reid_desktop.learning.patterns import model as point_model
from reid_desktop.learning.patterns.evidence import PatternEvidence, fit_trust
from reid_desktop.learning.patterns.links import Shortlists, fit_odds, link
from reid_desktop.learning.patterns.matching import Points, match
from reid_desktop.learning.patterns.model import Example, Pair, PointModel
from reid_desktop.learning.patterns.search import SHORTLIST, PointIndex, PointTable
from reid_desktop.learning.threads import one_thread
from reid_desktop.storage.array_file import checksum, under
from reid_desktop.storage.stores import Staged
from reid_desktop.workflow.jobs import Job
from reid_desktop.workflow.learned.patterns import Patterns
from reid_desktop.workflow.workspace import View, Workspace

if TYPE_CHECKING:
    from reid_desktop.features.points import Photo

T = TypeVar("T")

LESSON_PAIRS = 60
RELEARNING_GAIN = 1.5
"""Learning again means reading every photo again, so the pairs must be worth this much more."""
MOST_PHOTOS = 30_000
"""Later ones are ranked without their markings. This many take about 3 GB to match."""
PHOTOS_A_TASK = 4


class Spot(NamedTuple):
    """In shares of a crop's width and height."""

    x: float
    y: float


class PointMatch(NamedTuple):
    first: Spot
    second: Spot


def matching_points(view: View, first: int, second: int) -> list[PointMatch]:
    """The strongest first."""
    patterns = view.learned.patterns
    table = patterns.table(checked=False) if patterns else None
    if not table or max(first, second) >= len(table.counts):
        return []
    ours, theirs = table.points(first), table.points(second)
    with one_thread():
        found = match(ours, theirs)
    order = np.argsort(-found.weights)
    here = ours.frames[found.first[order], :2] / table.sizes[first]
    there = theirs.frames[found.second[order], :2] / table.sizes[second]
    return [
        PointMatch(Spot(*a), Spot(*b)) for a, b in zip(here.tolist(), there.tolist(), strict=True)
    ]


def is_due(view: View) -> bool:
    """Whether a `PatternJob` has anything to do."""
    if view.subject != "animals" or len(view.catalogue) < 2:
        return False
    patterns, rows = view.learned.patterns, _rows(view)
    table = patterns.table(checked=False) if patterns else None
    was_read = table.was_read if table else rows[:0]
    if any(_has_original(view, row) for row in np.setdiff1d(rows, was_read).tolist()):
        return True
    return bool(patterns and _can_learn_more(view, patterns, was_read, was_read))


class PatternJob(Job[bool]):
    """Reads the photos that are new, and matches them with all. Gives whether there were any."""

    def __init__(self, workspace: Workspace) -> None:
        workspace.require_writable()
        super().__init__(workspace)
        self._store = workspace.store
        self._draft: Staged | None = None

    def _work(self, progress: Progress) -> bool:
        view, rows = self.snapshot, _rows(self.snapshot)
        table, shortlists = PointTable.blank(len(rows)), Shortlists.blank(len(rows), SHORTLIST)
        at_hand = np.array([row for row in rows.tolist() if _has_original(view, row)], int)
        if not (learned := self._carried_on(at_hand, table, shortlists)):
            pairs, lesson = _lesson_pairs(view, at_hand)
            learned = _learn_points(view, pairs, progress), lesson
        model, lesson = learned
        if not model:
            return False
        new = np.setdiff1d(at_hand, table.was_read)
        _find_points(view, new, model, table, progress)
        if not table.sizes[new].any():
            return False
        _match_points(view, new[table.counts[new] > 0], table, shortlists, progress)
        progress("Weighing markings", 0, 1)
        arrays = {
            **under("model", model._asdict()),
            **under("table", table._asdict()),
            **under("shortlists", shortlists._asdict()),
            **under("ranking", {"lesson": np.array(lesson), **_weighed(view, shortlists)}),
        }
        self._draft = self._store.stage_derived("patterns", arrays)
        return True

    def _carried_on(
        self, at_hand: Ints, table: PointTable, shortlists: Shortlists
    ) -> tuple[PointModel | None, int] | None:
        """Fill in what was found earlier, and give its model and lesson, if those still serve."""
        earlier = self.snapshot.learned.patterns
        with suppress(DamagedFile):
            if earlier and (found := earlier.table(checked=True)):
                if _can_learn_more(self.snapshot, earlier, found.was_read, at_hand):
                    return None
                model, before = earlier.model, earlier.shortlists
                _copy_rows(found, table)
                _copy_rows(before, shortlists)
                return model, earlier.lesson
        return None

    def _keep(self, result: bool) -> None:
        if self._draft:
            self._workspace.learner.use_patterns(self._draft)

    def _release(self) -> None:
        if self._draft:
            self._draft.discard()


def _copy_rows(shorter: Sequence[Any], longer: Sequence[Any]) -> None:
    for old, new in zip(shorter, longer, strict=True):
        new[: len(old)] = old


def _rows(view: View) -> Ints:
    return np.arange(min(len(view.catalogue), MOST_PHOTOS))


def _known(view: View) -> Mask:
    """The catalogue, as against the season."""
    return view.ledger.names.individuals() | ~view.catalogue.is_probe


def _has_original(view: View, row: int) -> bool:
    item = view.catalogue.item(row)
    with suppress(OSError):  # A folder that may not be read, or a drive that is away.
        return bool(item.pasted or (item.path and item.path.is_file()))
    return False


def _can_learn_more(view: View, patterns: Patterns, was_read: Ints, at_hand: Ints) -> bool:
    """Never at the price of photos whose originals are away."""
    enough = RELEARNING_GAIN * patterns.lesson
    return (
        enough <= 2 * LESSON_PAIRS
        and _lesson_pairs(view, at_hand)[1] >= enough
        and all(_has_original(view, row) for row in was_read.tolist())
    )


def _weighed(view: View, shortlists: Shortlists) -> Arrays:
    """The links, and what the session's own individuals say that they and looks are worth."""
    size, identities = len(shortlists.rows), view.ledger.identities
    labels, sides = identities.labels[:size], view.catalogue.sides[:size]
    links, occasions = link(shortlists, labels, _known(view)), own_tracks(identities.tracks[:size])
    is_named = view.ledger.names.individuals()[:size] & (np.diff(links.starts) > 0)
    is_named[[row for row in view.ledger.junk if row < size]] = False
    odds = fit_odds(links, is_named, labels, occasions, sides)
    evidence = PatternEvidence(links, odds, labels, sides)
    with one_thread():
        trust = fit_trust(evidence, view.learned.embedding.vectors, is_named, occasions)
    return {
        **under("links", links._asdict()),
        "odds": odds,
        "trust": np.array(trust),
        "individuals": np.array(len(np.unique(labels[view.searchable()[:size]])) or 1),
        "items": np.array(checksum(view.catalogue.fingerprints[:size]), np.uint64),
    }


def _lesson_pairs(view: View, rows: Ints) -> tuple[list[Pair], int]:
    """Pairs of these photos to learn from, and what they are worth. Those that show one side of one
    animal on two occasions come first, from as many animals as there are, and count double."""
    identities, sides = view.ledger.identities, view.catalogue.sides
    rows = np.random.default_rng(0).permutation(np.setdiff1d(rows, list(view.ledger.junk)))
    tracks = own_tracks(identities.tracks)
    occasions: defaultdict[Pair, dict[int, int]] = defaultdict(dict)
    for row in rows[identities.grouped[rows]].tolist():
        occasions[identities.labels[row], sides[row]][tracks[row]] = row
    rounds = zip_longest(*(pairwise(photos.values()) for photos in occasions.values()))
    named = [pair for one_each in rounds for pair in one_each if pair][:LESSON_PAIRS]
    by_side = sorted(rows[: LESSON_PAIRS - len(named) + 1].tolist(), key=sides.__getitem__)
    others = list(pairwise(by_side))
    return named + others, 2 * len(named) + len(others)


def _learn_points(view: View, pairs: list[Pair], progress: Progress) -> PointModel | None:
    """None if too few of the photos can be read."""
    rows = np.unique(np.array(pairs, int))
    read = _from_photos(view, rows, _example, "Learning where the markings are", progress)
    examples = {row: example for row, example in read if len(example.frames)}
    pairs = [pair for pair in pairs if examples.keys() >= set(pair)] or list(pairwise(examples))
    return point_model.fit(examples, pairs) if pairs else None


def _find_points(
    view: View, rows: Ints, model: PointModel, table: PointTable, progress: Progress
) -> None:
    work = partial(_chosen_points, model)
    for row, (size, points) in _from_photos(view, rows, work, "Finding markings", progress):
        table.put(row, size, points)


def _match_points(
    view: View, rows: Ints, table: PointTable, shortlists: Shortlists, progress: Progress
) -> None:
    import faiss

    if not len(rows):
        return
    progress("Indexing markings", 0, 1)
    index, is_known = PointIndex(table), _known(view)

    def search(row: int) -> None:
        found, scores = index.matches(row, view.ledger.identities.track_of(row), is_known)
        shortlists.rows[row, : len(found)], shortlists.scores[row, : len(found)] = found, scores

    threads = ThreadPoolExecutor(workers.cores(), "markings", faiss.omp_set_num_threads, (1,))
    with one_thread(), threads:
        searches = [threads.submit(search, row) for row in rows.tolist()]
        try:
            for running in watched(searches, "Matching markings", len(rows), progress):
                running.result()
        finally:
            threads.shutdown(cancel_futures=True)


def _from_photos(
    view: View, rows: Ints, work: "Callable[[Photo], T]", stage: str, progress: Progress
) -> Iterator[tuple[int, T]]:
    """In worker processes. A photo that cannot be read is left out."""
    done = 0
    items = [(row, view.catalogue.item(row)) for row in rows.tolist()]
    tasks = (items[first : first + PHOTOS_A_TASK] for first in range(0, len(items), PHOTOS_A_TASK))
    with (
        workers.local(lambda: progress(stage, done, len(rows))) as local,
        closing(local.in_order(partial(_each_photo, work), tasks, lambda _: [])) as answers,
    ):
        for answer in answers:
            progress(stage, done := min(done + PHOTOS_A_TASK, len(rows)), len(rows))
            yield from answer


def _each_photo(
    work: "Callable[[Photo], T]", items: Sequence[tuple[int, Item]]
) -> list[tuple[int, T]]:
    from reid_desktop.features.points import load_photo

    answers = []
    for row, item in items:
        try:
            photo = load_photo(item)
        except ReidError:
            continue
        answers.append((row, work(photo)))
    return answers


def _example(photo: "Photo") -> Example:
    return Example(photo.frames, photo.surroundings(), photo.describe(photo.frames).astype("f2"))


def _chosen_points(model: PointModel, photo: "Photo") -> tuple[tuple[int, int], Points]:
    frames = photo.frames[model.choose(photo.surroundings())]
    return photo.size, model.points(frames, photo.describe(frames))
