"""What a question knows beyond the ranker's score: a candidate's standing among the others.

The likely candidates count as members in proportion to their likelihood, so one image that is asked
about stands for its whole group. A candidate whose neighbours belong to someone else is unlikely.
"""

from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints, Mask
from reid_desktop.learning.evidence.adaptation import ODDS_PER_DEVIATION, Adaptation
from reid_desktop.learning.evidence.terms import Term
from reid_desktop.learning.evidence.weights import Prior, likelihood
from reid_desktop.learning.ranking import TINY, choose_anchors
from reid_desktop.learning.scorer import Query, Scorer

MEMBERS = 24
VOTE_TEMPERATURE = 3.0

# The priors were fitted on Market-1501's test people, animals and synthetic features.
TERMS = (
    Term("score", None, 1.0, 0.4, 0.2),
    Term("is an identity", None, 0.0, -0.2, 0.7),
    Term("size", None, 0.0, -0.65, 0.3),
    Term("expected size", None, -0.2, -0.65, 0.3),
    Term("tightness", None, 0.0, -0.25, 0.3),
    Term("near the group", "looks", 0.0, 0.0, 0.3),
    Term("group's camera", "looks", 0.0, 0.3, 0.3),
    Term("best transit", "time", 0.0, 0.15, 0.3),
    Term("mean transit", "time", 0.0, 0.0, 0.3),
    Term("linked to the group", "neighbours", 0.0, 0.05, 0.3),
    Term("votes of the group", "neighbours", 0.4, 1.0, 0.3),
    Term("votes of members", "neighbours", 0.2, 0.0, 0.3),
    Term("votes of others", "neighbours", 0.0, 0.15, 0.3),
    Term("votes of rejected", "neighbours", 0.0, 0.1, 0.3),
)


class Pool(NamedTuple):
    """How far the n items have been grouped."""

    labels: Ints
    placed: Mask
    """The items that a match or an imported name has put in an identity."""


def question_terms(scorer: Scorer) -> tuple[Term, ...]:
    """`TERMS`, and the ranker's own, whose weights here are corrections to its score."""
    own = (term._replace(sparse=0.0, dense=0.0) for term in scorer.terms)
    return (*TERMS, *own)


def group_evidence(
    scorer: Scorer, pool: Pool, query: Query, rows: Ints, ranked: Floats, sizes: Ints
) -> Floats:
    """The values of `question_terms` for m candidates, from the ranker's (m, T) evidence."""
    # By the prior, since the weights of a question are fitted to values that must not drift.
    scores = ranked @ Prior.of(scorer.terms, scorer.adaptation.density).means
    adaptation, members = scorer.adaptation, choose_anchors(query.members, MEMBERS)
    group, likely = np.r_[members, rows], likelihood(scores)
    belonging = np.r_[np.ones(len(members)), likely * ~pool.placed[rows]]
    # (m, g): how much each of the group counts for a candidate, which is no evidence for itself.
    counts = belonging * (rows[:, None] != group)
    shares = counts / counts.sum(axis=1, keepdims=True)

    tracks, group_tracks = adaptation.tracks[rows], adaptation.tracks[group]
    vectors = adaptation.vectors[group]
    deviations = vectors[len(members) :] @ vectors.T / adaptation.deviation
    looks = ODDS_PER_DEVIATION * (deviations - adaptation.chance)
    transit: Floats = np.zeros_like(looks)
    if scorer.transit:
        transit = scorer.transit.evidence(tracks[:, None], group_tracks)

    neighbours, votes = neighbour_votes(adaptation, tracks)
    theirs, own = pool.labels[neighbours], pool.labels[members[0]]
    in_group = (theirs == own) + (theirs[..., None] == pool.labels[rows]) @ likely
    is_outside = theirs != pool.labels[rows, None]
    in_group *= is_outside
    graph = adaptation.graph
    values = {
        "score": scores,
        "is an identity": pool.placed[rows],
        "size": np.log(sizes),
        "expected size": np.log(counts.sum(axis=1)),
        "tightness": 5 * np.linalg.norm(belonging @ vectors) / belonging.sum() - 4,
        "near the group": np.log(np.vecdot(np.exp((looks + transit) / 2), counts) + TINY),
        "group's camera": np.vecdot(
            adaptation.timeline.same_camera(tracks[:, None], group_tracks), shares
        ),
        "best transit": np.log(np.vecdot(np.exp(transit), shares)),
        "mean transit": np.vecdot(transit, shares),
        "linked to the group": 4 * np.vecdot(graph.links[tracks], in_group) / graph.degrees[tracks],
        "votes of the group": 4 * np.vecdot(votes, in_group),
        "votes of members": 4 * np.vecdot(votes, theirs == own),
        "votes of others": 4
        * np.vecdot(votes, pool.placed[neighbours] & is_outside & (theirs != own)),
        "votes of rejected": 4 * np.vecdot(votes, np.isin(theirs, pool.labels[query.rejected])),
    }
    return np.column_stack([*np.broadcast_arrays(*(values[term.name] for term in TERMS)), ranked])


def neighbour_votes(adaptation: Adaptation, tracks: Ints) -> tuple[Ints, Floats]:
    """For m tracks, (m, k): a row of each neighbour, and its share of their votes."""
    graph = adaptation.graph
    scores = graph.scores[tracks]
    votes = np.exp((scores - scores[:, :1]) / VOTE_TEMPERATURE)
    return adaptation.first_rows(graph.neighbours[tracks]), votes / votes.sum(axis=1, keepdims=True)
