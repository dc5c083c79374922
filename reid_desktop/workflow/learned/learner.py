"""The owner of what is learned. It keeps that in step with the gallery and the verdicts."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import get_args

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.log import FeedbackLog
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.learning.evidence.terms import Term
from reid_desktop.learning.hvil import Metric
from reid_desktop.learning.scorer import Scorer, Search
from reid_desktop.learning.threads import one_thread
from reid_desktop.storage.array_file import Rows, under
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.record import Record
from reid_desktop.storage.stores import Derived, Staged, Store
from reid_desktop.workflow.learned.adapted import Adapted, Basis
from reid_desktop.workflow.learned.embedding import Embedding, updated_embedding
from reid_desktop.workflow.learned.ensemble import Ensemble
from reid_desktop.workflow.learned.feedback import Feedback
from reid_desktop.workflow.learned.index import StoredIndex
from reid_desktop.workflow.learned.models import starting_matrix, starting_terms
from reid_desktop.workflow.learned.patterns import Patterns


@dataclass(frozen=True)
class Learned:
    """All that a session with items has learned. Only the metric and the feedback change."""

    embedding: Embedding
    metric: Metric
    index: StoredIndex | None
    ensemble: Ensemble | None
    terms: tuple[Term, ...]
    """With the priors of the model that the session was started from, if any."""
    adapted: Adapted | None = None
    """None only while a session is being loaded, as is `feedback`."""
    feedback: Feedback | None = None
    patterns: Patterns | None = None
    recent: dict[int, Search] = field(default_factory=dict, init=False)

    def copy(self) -> "Learned":
        return replace(self, metric=self.metric.copy(), feedback=copy(self.feedback))

    def to_export(self) -> Arrays:
        """The derived parts that an exported session needs to rank as this one does."""
        assert self.adapted
        return {
            **under("space", self.embedding.arrays),
            **under("adaptation", self.adapted.arrays),
            **under("patterns", self.patterns.for_ranking() if self.patterns else {}),
        }

    def scorer(
        self, log: FeedbackLog, ledger: Ledger, catalogue: Catalogue, *, exact: bool
    ) -> Scorer:
        assert self.adapted is not None
        assert self.feedback
        terms, extras = self.terms, []
        if self.patterns:
            extras = [self.patterns.evidence(ledger.identities.labels, catalogue.sides)]
            terms = (*self.patterns.priors(terms), extras[0].term)
        return Scorer(
            self.adapted.adaptation,
            self.metric,
            terms,
            self.feedback.weights(terms, log, ledger),
            self.feedback.transit(ledger),
            ledger.identities.matched,
            extras,
            self.index.index if self.index else None,
            exact,
            self.recent,
        )


class Refit:
    """The embedding, the index and the adaptation, brought up to date with a gallery.

    Any thread may make one. Its files are drafts, which only `Learner.follow` puts in place.
    """

    def __init__(
        self,
        store: Store,
        catalogue: Catalogue,
        embedding: Embedding | None,
        index: StoredIndex | None,
        progress: Progress = silent,
    ) -> None:
        self._store, self.earlier_index = store, index
        self.adapted: Adapted | None = None
        self.notes: list[str] = []
        self.drafts: list[Staged] = []
        try:
            if arrays := updated_embedding(embedding, catalogue, store.record.header, progress):
                self.drafts.append(store.stage_derived("space", arrays))
                embedding = Embedding(self.drafts[-1].arrays)
            assert embedding
            self.embedding = embedding
            self.index = index and index.updated(catalogue, embedding, progress, self.notes)
        except BaseException:
            self.discard()
            raise

    def adapt(self, basis: Basis, earlier: Adapted | None, progress: Progress) -> None:
        self.drafts.append(self._store.stage_derived("adaptation", basis.adapt(progress, earlier)))
        self.adapted = Adapted(self.drafts[-1].arrays)

    def discard(self) -> None:
        for draft in self.drafts:
            draft.discard()


class Learner:
    """For the session's thread only."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._learned: Learned | None = None
        self._stale_from: int | None = None

    @property
    def learned(self) -> Learned:
        """With the metric equal to what the verdicts in force teach."""
        assert self._learned
        if self._stale_from is not None:
            metric = self._learned.metric
            with one_thread():
                metric.forget_from(self._stale_from)
                for number, _, judge in self._ledger.rulings_from(self._stale_from):
                    metric.learn(number, judge)
            self._stale_from = None
        return self._learned

    @property
    def ranks_by_time(self) -> bool:
        adapted = self._learned.adapted if self._learned else None
        return bool(adapted and adapted.adaptation.transit)

    def follow(
        self, catalogue: Catalogue, ledger: Ledger, record: Record, refit: Refit | None = None
    ) -> None:
        """Serve these items from now on. `record` has this ledger's metric, to spare a replay."""
        store = self._store
        if not len(catalogue):  # Everyone may have been erased, and nothing will replace these.
            for part in get_args(Derived):
                store.drop_derived(part)
            self._learned = None
            return
        earlier = self._learned
        index = earlier.index if earlier else self._stored_index()
        if refit is None:
            embedding = earlier.embedding if earlier else self._stored_embedding()
            refit = Refit(store, catalogue, embedding, index)
            store.recoveries += refit.notes
        for draft in refit.drafts:
            store.keep_derived(draft)
        embedding = refit.embedding
        # The user may have built or removed an index while an import was making the refit.
        newest = refit.index if index is refit.earlier_index else index
        newest = newest and newest.updated(catalogue, embedding, silent, store.recoveries)
        index = self._stored(newest) if newest and newest is not index else newest
        start = starting_matrix(record.model, catalogue, embedding)
        metric = Metric(embedding.vectors, embedding.moments, start)
        if applies := bool(record.metric) and embedding.generation == record.header.generation:
            metric.restore(record.metric)
        self._catalogue, self._ledger = catalogue, ledger
        adapted = refit.adapted or (earlier.adapted if earlier else self._stored_adaptation())
        ensemble, terms = Ensemble.of(record), starting_terms(record.model)
        patterns = earlier.patterns if earlier else self._stored_patterns()
        self._learned = Learned(embedding, metric, index, ensemble, terms, adapted, None, patterns)
        self._stale_from = None if applies else 0

    def relearn_from(self, number: int) -> None:
        """Note that the verdicts have changed from this one on."""
        self._stale_from = number if self._stale_from is None else min(number, self._stale_from)
        if self._learned and self._learned.feedback:
            self._learned.feedback.forget_from(number)

    def adapt(self, basis: Basis, draft: Staged | None = None) -> None:
        """Rank on this basis from now on: by a job's draft, by what there is, or by a new one."""
        assert self._learned
        adapted = self._learned.adapted
        if draft and not basis.is_served_by(Adapted(draft.arrays)):  # An import came in between.
            adapted, draft = Adapted(draft.arrays), None
        if not draft and not (adapted and basis.is_served_by(adapted)):
            draft = self._store.stage_derived("adaptation", basis.adapt(silent, adapted))
        if draft:
            self._store.keep_derived(draft)
            adapted = Adapted(draft.arrays)
        assert adapted
        if draft or not self._learned.feedback:
            feedback = Feedback(adapted.adaptation)
            self._learned = replace(
                self._learned, ensemble=basis.ensemble, adapted=adapted, feedback=feedback
            )

    def use_patterns(self, draft: Staged) -> None:
        assert self._learned
        self._store.keep_derived(draft)
        self._learned = replace(self._learned, patterns=Patterns(draft.arrays))

    def use_index(self, index: StoredIndex | None) -> None:
        """An index that was built before the latest import is first brought up to date."""
        assert self._learned
        if index:
            embedding, notes = self._learned.embedding, self._store.recoveries
            index = self._stored(index.updated(self._catalogue, embedding, silent, notes))
        else:
            self._store.drop_derived("index")
        self._learned = replace(self._learned, index=index)

    def _stored(self, index: StoredIndex) -> StoredIndex:
        """Read back from its file, which large arrays are mapped from."""
        staged = self._store.stage_derived("index", index.to_arrays())
        self._store.keep_derived(staged)
        return StoredIndex.from_arrays(staged.arrays)

    def _stored_embedding(self) -> Embedding | None:
        return Embedding(arrays) if (arrays := self._read("space")) else None

    def _stored_adaptation(self) -> Adapted | None:
        return Adapted(arrays) if (arrays := self._read("adaptation")) else None

    def _stored_patterns(self) -> Patterns | None:
        try:
            arrays = self._store.read_derived("patterns")
            return Patterns(arrays) if arrays and Patterns(arrays).fits(self._catalogue) else None
        except ReidError as error:
            advice = "The window, or the next import, matches the markings again."
            self._store.recoveries.append(f"{error} {advice}")
            return None

    def _read(self, name: Derived) -> Arrays:
        try:
            return dict(self._store.read_derived(name))  # Reading an array checks it.
        except ReidError as error:
            self._store.recoveries.append(f"{error} It was rebuilt from the gallery.")
            return {}

    def _stored_index(self) -> StoredIndex | None:
        store = self._store
        try:
            arrays = store.read_derived("index")
            return StoredIndex.from_arrays(arrays) if arrays else None
        except (ReidError, KeyError, ValueError):
            store.recoveries.append(
                f"The index of {store.path} is damaged. Ranking is exact until you build a new one."
            )
            if not store.read_only:
                store.drop_derived("index")
            return None


def preset(store: Store, name: Derived, arrays: Mapping[str, Rows]) -> None:
    """Give a store that is about to be loaded this part, in place of one that it would fit."""
    store.keep_derived(store.stage_derived(name, arrays))
