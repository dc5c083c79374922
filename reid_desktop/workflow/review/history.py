"""The log and the verdicts in force, told with keys and plain words."""

from collections.abc import Iterable, Iterator

from reid_desktop.domain.actions import (
    BringBack,
    Check,
    Correct,
    CorrectSource,
    Detach,
    Dispute,
    Entry,
    Finish,
    Gather,
    Hand,
    Judge,
    Link,
    Name,
    Note,
    Number,
    PassOver,
    Retract,
    Settle,
    rows_of,
)
from reid_desktop.domain.corrections import EXTRA
from reid_desktop.domain.ledger import Ledger, Ruling
from reid_desktop.domain.log import Step
from reid_desktop.domain.verdicts import Decision, Verdict
from reid_desktop.workflow.workspace import View, now

RECENT_VERDICTS = 3000


def verdicts_of(view: View, rulings: Iterable[Ruling]) -> list[Verdict]:
    key = view.catalogue.key
    return [
        Verdict(key(judge.row), key(judge.item), judge.kind, entry.operator, entry.time)
        for _, entry, judge in rulings
    ]


def decisions(view: View) -> Iterator[Decision]:
    """Everything that was ever decided, latest first."""
    seen: set[int] = set()  # A merge that was undone and made again repeats its entries.
    for step in reversed(view.log.events):
        for entry in reversed(step.entries) if isinstance(step, Step) else ():
            if entry.id not in seen and not isinstance(entry.action, Hand):
                seen.add(entry.id)
                yield decision(view, entry)


def decision(view: View, entry: Entry) -> Decision:
    ledger = view.ledger
    in_force = entry.id in (ledger.rulings if isinstance(entry.action, Judge) else ledger.applied)
    probe, *items = map(view.catalogue.key, rows_of(entry.action))
    what, detail = _wording(entry)
    if isinstance(entry.action, Retract) and (target := ledger.applied.get(entry.action.verdict)):
        retracted = decision(view, target)
        items, detail = list(retracted.items), retracted.what
    return Decision(
        entry.id, entry.operator, entry.time, what, probe, tuple(items), detail, in_force
    )


def gist(view: View, step: Step) -> Decision:
    """The decision that a step was taken for, rather than those that made way for it."""
    if step.merged:
        return Decision(0, "", now(), "merge", "", (), "", in_force=False)
    for kinds in (Detach | Settle | Gather, Judge | Finish, object):
        for entry in step.entries:
            if isinstance(entry.action, kinds):
                return decision(view, entry)
    return Decision(0, "", now(), "nothing", "", (), "", in_force=False)


def match_ranks(ledger: Ledger) -> list[int]:
    """For each recent probe that was matched, how far down its first match was."""
    ranks: dict[int, int] = {}
    for _, _, judge in ledger.rulings_from(max(0, ledger.next_number - RECENT_VERDICTS)):
        rank = judge.position or (judge.lesson and judge.lesson.ahead + 1)
        if judge.kind == "match" and rank:
            ranks.setdefault(judge.row, rank)
    return list(ranks.values())


def _wording(entry: Entry) -> tuple[str, str]:  # noqa: C901 (one case an action)
    match action := entry.action:
        case Judge():
            return action.kind, ""
        case Retract():
            return "retract", ""
        case PassOver():
            return "pass-over", ""
        case BringBack():
            return "bring-back", ""
        case Finish(outcome=None):
            return "reopen", ""
        case Finish(outcome="not-found"):
            return "finish", f"not-found after {action.looked_at} images"
        case Finish():
            return "finish", str(action.outcome)
        case Name():
            return "rename", action.name
        case Number():
            return "number", action.name
        case Note():
            return "note", action.text
        case Detach(frame=None):
            return "split", ""
        case Detach():
            return "cut", f"at frame {action.frame}"
        case Hand():
            return "hand-over", ""
        case Check():
            return "check", ""
        case Link():
            return "keep-together", ""
        case Gather():
            return "encounter", ""
        case Correct():
            return "correct", f"{action.field.removeprefix(EXTRA)}: {action.value or 'unknown'}"
        case CorrectSource(field="searched"):
            return "correct-source", "searched again" if action.value else "out of the search"
        case CorrectSource():
            value = "unknown" if action.value is None else action.value
            return "correct-source", f"{action.field}: {value}"
        case Dispute():
            claim = Entry(entry.id, entry.operator, entry.time, action.claim)
            return "disagree", " ".join(_wording(claim)).strip()
        case Settle():
            return "settle", ""
