"""A learned model: the metric, the weights and the ensemble, to start another session from."""

from pathlib import Path

import msgspec
import numpy as np

from reid_desktop.domain.arrays import Arrays, Floats
from reid_desktop.domain.errors import DamagedFile, ReidError
from reid_desktop.domain.items import FeatureKind
from reid_desktop.learning.evidence.terms import NAMES, TERMS, Term
from reid_desktop.learning.evidence.weights import Prior
from reid_desktop.learning.scorer import Scorer
from reid_desktop.learning.space.transfer import carried_over
from reid_desktop.learning.space.working_space import WorkingSpace
from reid_desktop.storage.array_file import ArrayFile, from_json_array, json_array, under, within
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.storage.migration import model_of
from reid_desktop.storage.models import without_items
from reid_desktop.workflow.learned.embedding import Embedding
from reid_desktop.workflow.learned.ensemble import Ensemble

_SAMPLE = 3000


def model_arrays(
    kind: FeatureKind | None, embedding: Embedding, scorer: Scorer, ensemble: Ensemble | None
) -> Arrays:
    shifts = scorer.weights[: len(TERMS)] - Prior.of(TERMS, scorer.adaptation.density).means
    model = {
        "kind": json_array(kind),
        "matrix": scorer.metric.matrix,
        "weight_shifts": json_array(dict(zip(NAMES, shifts.tolist(), strict=True))),
        **under("space", embedding.space.to_arrays()),
        **under("ensemble", ensemble.arrays if ensemble else {}),
    }
    return without_items(model)


def read_model(path: Path) -> Arrays:
    model = model_of(ArrayFile(path)) if not path.is_dir() else {}
    if "kind" not in model:
        raise ReidError(f"{path} is not a learned model; export one with the format 'model'.")
    try:
        blank = np.zeros((1, from_json_array(model["kind"], FeatureKind).width), np.float32)
        _space(model).project(blank, np.array([-1])) @ np.linalg.cholesky(model["matrix"])
        starting_terms(model)
    except (KeyError, IndexError, ValueError, msgspec.DecodeError) as error:
        raise DamagedFile(path, "its metric does not fit its features") from error
    return model


def kind_of(model: Arrays) -> FeatureKind | None:
    """The only features that a session started from this model can take."""
    return from_json_array(model["kind"], FeatureKind) if model else None


def starting_matrix(model: Arrays, catalogue: Catalogue, embedding: Embedding) -> Floats | None:
    """The model's metric, as it reads in this session's working space."""
    if not model:
        return None
    rows = np.arange(0, embedding.fitted, 1 + embedding.fitted // _SAMPLE)
    features, cameras = catalogue.features[rows], catalogue.cameras.codes[rows]
    there = _space(model).recentred(features, cameras).project(features, cameras)
    return carried_over(model["matrix"], there, embedding.vectors[rows])


def starting_terms(model: Arrays) -> tuple[Term, ...]:
    """The terms, with their priors moved as far as the model's session had moved the weights."""
    if "weight_shifts" not in model:
        return TERMS
    shifts = from_json_array(model["weight_shifts"], dict[str, float])
    # Whether reviewed identities come up again tells of the order of that work, not of the site.
    return tuple(
        term.shifted(shifts.get(term.name, 0) * (term.name != "reviewed")) for term in TERMS
    )


def _space(model: Arrays) -> WorkingSpace:
    return WorkingSpace.from_arrays(within("space", model))
