"""The owner of what is learned. It keeps that in step with the gallery and the verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from reid_desktop.domain.arrays import Ints
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.ledger import Ledger
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.learning.hashing.indexed_search import IndexedSearch
from reid_desktop.learning.hvil import Metric
from reid_desktop.learning.scorer import MetricScorer, Scorer
from reid_desktop.learning.search import ExactSearch, Search
from reid_desktop.learning.threads import one_thread
from reid_desktop.storage.array_file import Rows
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.record import Record
from reid_desktop.storage.stores import Staged, Store
from reid_desktop.workflow.learned.embedding import Embedding, updated_embedding
from reid_desktop.workflow.learned.ensemble import Ensemble, EnsembleScorer
from reid_desktop.workflow.learned.index import StoredIndex
from reid_desktop.workflow.learned.models import starting_matrix


@dataclass(frozen=True)
class Learned:
    """All that a session with items has learned. Only the metric changes in place."""

    embedding: Embedding
    metric: Metric
    index: StoredIndex | None
    ensemble: Ensemble | None

    def copy(self) -> "Learned":
        return replace(self, metric=self.metric.copy())

    def scorer(
        self, catalogue: Catalogue, tracks: Ints, automatic: bool, exact: bool, progress: Progress
    ) -> Scorer:
        search = self._exact_search if exact else self.search
        if automatic and self.ensemble:
            placement = self.ensemble.placement(catalogue, self.embedding, tracks, progress)
            return EnsembleScorer(self.metric, search, placement)
        return MetricScorer(self.metric, search)

    @cached_property
    def search(self) -> Search:
        """The quickest that there is."""
        return IndexedSearch(self.metric, self.index.index) if self.index else self._exact_search

    @cached_property
    def _exact_search(self) -> Search:
        return ExactSearch(self.metric)


class Refit:
    """The embedding and the index, brought up to date with a gallery.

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
        self.earlier_index = index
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

    def follow(
        self, catalogue: Catalogue, ledger: Ledger, record: Record, refit: Refit | None = None
    ) -> None:
        """Serve these items from now on. `record` has this ledger's metric, to spare a replay."""
        store = self._store
        if not len(catalogue):  # Everyone may have been erased, and nothing will replace these.
            store.drop_derived("space")
            store.drop_derived("index")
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
        self._learned = Learned(embedding, metric, index, Ensemble.of(record))
        self._stale_from = None if applies else 0

    def relearn_from(self, number: int) -> None:
        """Note that the verdicts have changed from this one on."""
        self._stale_from = number if self._stale_from is None else min(number, self._stale_from)

    def use_ensemble(self, ensemble: Ensemble) -> None:
        assert self._learned
        self._learned = replace(self._learned, ensemble=ensemble)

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
        try:
            arrays = dict(self._store.read_derived("space"))  # Reading an array checks it.
        except ReidError as error:
            self._store.recoveries.append(f"{error} It was rebuilt from the gallery.")
            return None
        return Embedding(arrays) if arrays else None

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


def preset_embedding(store: Store, arrays: Mapping[str, Rows]) -> None:
    """Give a store that is about to be loaded this embedding, in place of a fitted one."""
    store.keep_derived(store.stage_derived("space", arrays))
