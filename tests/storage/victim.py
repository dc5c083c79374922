"""A program that works on a session until it is killed, or until its writes fail."""

import errno
import os
import signal
import sys
import time
from contextlib import suppress
from threading import Timer

import numpy as np

from reid_desktop import ReidError, Session

VERDICTS = [("p17c0", "p18c0"), ("p17c1", "p18c1"), ("p17c2", "p18c2")]
"""Made before the job, after it, and after any failure. All are `unsure`, so no job minds."""


def review(session):
    session.judge("p16c0", ["p16c1", "p16c2"], "match")


def answer(session):
    question = session.next_question("unassigned")
    keys = [candidate.key for candidate in question.candidates]
    session.answer(question, same=[key for key in keys if key[:3] == question.about[:3]])


JOBS = {
    "review": review,
    "answer": answer,
    "retract": lambda session: session.retract("p00c0", "p00c1"),
    "import": lambda session: session.add_features(np.eye(5, 16), keys=list("abcde")),
    "train": lambda session: session.train(),
    "index": lambda session: session.build_index(bits=16),
    "merge": lambda session: session.merge(session.path.with_name("colleague.reid")),
    "erase": lambda session: session.erase("p05c0"),
    "correct": lambda session: session.correct(["p03c0", "p04c0"], camera="c9", time="2026-05-04"),
    "migrate": review,
    "video": lambda session: session.add(session.path.with_name("door.mp4"), detector="motion"),
}


class Saboteur:
    """Counts the calls that change the disk, and strikes at one of them."""

    def __init__(self, folder, fault, moment):
        self.folder, self.fault, self.moment, self.calls = str(folder), fault, moment, 0
        sys.addaudithook(self._audit)
        fsync, write = os.fsync, os.write
        os.fsync = lambda descriptor: self._strike() or fsync(descriptor)
        # A line then takes several writes, and can be torn.
        os.write = lambda descriptor, data: self._strike() or write(descriptor, data[:150])
        if fault == "timed kill":
            Timer(moment, self._die).start()

    def _audit(self, event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        changes = is_write or event in ("os.rename", "os.remove", "os.mkdir")
        if changes and str(arguments[0]).startswith(self.folder):
            self._strike()

    def _strike(self):
        self.calls += 1
        if self.fault == "kill" and self.calls == self.moment:
            self._die()
        is_full = self.fault == "full disk" and self.calls >= self.moment
        if is_full or (self.fault == "failed write" and self.calls == self.moment):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _die(self):
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


def work(path, job, fault, moment, acknowledge):
    """Sends each verdict, and 'job', once acknowledged; last, the disk's calls and the seconds."""
    saboteur, start = Saboteur(path, fault, moment), time.monotonic()

    def judge(pair):
        session.judge(*pair, "unsure")
        acknowledge.send(pair)

    with suppress(ReidError), Session.open(path) as session:
        with suppress(ReidError):
            judge(VERDICTS[0])
            JOBS[job](session)
            acknowledge.send("job")
            judge(VERDICTS[1])
        judge(VERDICTS[2])
    acknowledge.send((saboteur.calls, time.monotonic() - start))
