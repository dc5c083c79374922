"""The features as a program and as the commands reach them. Each route yields (name, action)."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from material import ERASED, EXPORTS, OPTIONS, REPORTED, key, reviewed

from reid_desktop import Session

Route = Iterator[tuple[str | None, Callable[[], object]]]
"""An action without a name is not timed. One whose name recurs counts by its median."""


def api(source: Path, work: Path, items: int) -> Route:
    yield "start-up", partial(_python, "-c", "from reid_desktop import Session")
    with Session.create(work / "new.reid") as new:
        yield "import", partial(new.add, source / "crops.csv", features=source / "features.npy")
    yield "open", lambda: _first_page(work / "case.reid")
    with Session.open(work / "case.reid") as session:
        for person in reviewed(items, 2):
            probe, match = key(person, 0), key(person, 1)
            rank = partial(session.rank, probe)
            yield "next probe", rank
            yield "click", _both(partial(session.judge, probe, match, "match"), rank)
            yield "undo", _both(session.undo, rank)
            yield None, session.redo
        first = reviewed(items, 0)[0]
        yield "retract", _both(partial(session.retract, key(first, 0), key(first, 1)), rank)
        yield "identities", session.identities
        yield "visits", partial(session.visits, REPORTED[0])
        yield "what is left", session.completeness
        yield "first question", session.next_question
        for _ in range(20):
            question = session.next_question()
            ticked = [candidate.key for candidate in question.candidates if candidate.likely]
            yield "answer", _both(partial(session.answer, question, ticked), session.next_question)
        yield "correct", _both(partial(session.correct, key(0, 0), camera="1"), rank)
        yield "verify", session.verify
        yield "train", session.train
        for format, suffix in EXPORTS.items():
            out = work / (format + suffix)
            yield (
                f"export {format}",
                partial(session.export, out, format, **OPTIONS.get(format, {})),
            )
        yield "merge", partial(session.merge, source / "colleague.reid")
        yield "erase", partial(session.erase, ERASED)
        yield "index", session.build_index


def commands(source: Path, work: Path, items: int) -> Route:
    """Verdicts have no command. Each figure includes starting Python and opening the session."""

    def run(*arguments: object) -> Callable[[], object]:
        return partial(_python, "-m", "reid_desktop", *map(str, arguments))

    case, features = work / "case.reid", source / "features.npy"
    yield "start-up", run("--help")
    yield "import", run("import", work / "new.reid", source / "crops.csv", "--features", features)
    yield "open", run("rank", case, key(0, 0))
    yield "identities", run("info", case)
    yield "correct", run("correct", case, key(0, 0), "--camera", 1)
    yield "verify", run("verify", case)
    yield "train", run("train", case)
    for format, suffix in EXPORTS.items():
        chosen = [f"--identity={name}" for name in REPORTED if format == "report"]
        chosen += ["--occasions=day"] * (format == "captures")
        yield (
            f"export {format}",
            run("export", case, work / (format + suffix), "-f", format, *chosen),
        )
    yield "merge", run("merge", case, source / "colleague.reid")
    yield "erase", run("erase", case, ERASED, "--yes")
    yield "index", run("index", case)


def _first_page(path: Path) -> None:
    with Session.open(path) as session:
        session.rank(key(0, 0))


def _both(first: Callable[[], object], second: Callable[[], object]) -> Callable[[], object]:
    return lambda: (first(), second())


def _python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
