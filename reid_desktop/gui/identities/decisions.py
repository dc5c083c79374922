"""A decision as a row of a list."""

from collections.abc import Mapping

from reid_desktop.domain.verdicts import Decision, Verdict
from reid_desktop.domain.wording import counted
from reid_desktop.gui.captions import PASSED_OVER, VERDICTS, Mark
from reid_desktop.gui.identities.rows import Row

_MARKS: Mapping[str, Mark] = {
    **{str(kind): mark for kind, mark in VERDICTS.items()},
    "pass-over": PASSED_OVER,
    "retract": Mark("Taken back", "undo", "muted"),
    "bring-back": Mark("Brought back", "eye", "muted"),
    "finish": Mark("Finished", "flag", "muted"),
    "reopen": Mark("Opened again", "flag-outline", "muted"),
    "rename": Mark("Named", "pencil", "muted"),
    "number": Mark("Numbered", "pound", "muted"),
    "note": Mark("Note", "text", "muted"),
    "split": Mark("Split off", "call-split", "muted"),
    "cut": Mark("Track cut", "content-cut", "muted"),
    "keep-together": Mark("Kept together", "link-variant", "muted"),
    "disagree": Mark("Disagreed", "exclamation-thick", "warning"),
    "settle": Mark("Disagreement settled", "scale-balance", "muted"),
}


def as_decision(verdict: Verdict) -> Decision:
    who = verdict.operator, verdict.time
    return Decision(0, *who, verdict.kind, verdict.probe, (verdict.item,), "", in_force=True)


def title_of(decision: Decision) -> str:
    many = counted(len(decision.items), "image") if len(decision.items) > 1 else ""
    detail = " ".join(decision.detail.split()) or many
    return ": ".join(filter(None, (_MARKS[decision.what].text, detail)))


def row_of(decision: Decision) -> Row:
    return Row(
        (decision.probe, *decision.items[:1]),
        title_of(decision),
        f"{decision.operator} · {decision.time.astimezone():%Y-%m-%d %H:%M}",
        _MARKS[decision.what],
    )
