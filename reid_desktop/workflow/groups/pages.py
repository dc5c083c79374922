"""All that the Groups tab shows about a question or a doubt, read in one go."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from reid_desktop.learning.ranking import choose_anchors
from reid_desktop.workflow.groups.doubts import Doubt, still_open
from reid_desktop.workflow.groups.questions import Question
from reid_desktop.workflow.workspace import View

SAMPLE = 30


class Group(NamedTuple):
    """An identity, or an item that is in none."""

    name: str | None
    size: int
    keys: list[str]
    """A sample, with the item that stands for it first."""
    is_chosen: bool = False
    """Whether a person gave the name."""


class QuestionPage(NamedTuple):
    question: Question
    about: Group
    groups: list[Group]
    """One for each candidate."""


class DoubtPage(NamedTuple):
    doubt: Doubt
    home: Group
    better: Group | None


def question_page(view: View, question: Question) -> QuestionPage:
    groups = [_group(view, candidate.key) for candidate in question.candidates]
    return QuestionPage(question, _group(view, question.about), groups)


def doubt_page(view: View, found: Sequence[Doubt]) -> DoubtPage | None:
    """The worst that is still open."""
    if not (doubt := next(still_open(view, found), None)):
        return None
    home, better = _group(view, doubt.home), None
    if doubt.better and view.catalogue.find(doubt.better) is not None:
        better = _group(view, doubt.better)
    others = home._replace(keys=[key for key in home.keys if key not in doubt.track])
    return DoubtPage(doubt, others, better if better and better.name != home.name else None)


def names_joined(page: QuestionPage, same: Collection[str]) -> list[str]:
    """The chosen names that this answer would join, if several. Joining numbers is its very job."""
    ticked = (group for group in page.groups if group.keys[0] in same)
    names = [group.name for group in (page.about, *ticked) if group.name and group.is_chosen]
    return names if len(names) > 1 else []


def _group(view: View, key: str) -> Group:
    row, names = view.catalogue.row(key), view.ledger.names
    members = view.ledger.identities.members(row)
    sample = choose_anchors(np.r_[row, members[members != row]], SAMPLE)
    return Group(names.of(row), len(members), view.catalogue.keys(sample), bool(names.chosen(row)))
