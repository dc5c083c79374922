"""A program to be killed: it judges, prints each verdict once acknowledged, and does long jobs."""

import sys
from itertools import count

import numpy as np

from reid_desktop import Session

path, colleague, job, seed = sys.argv[1:]
rng = np.random.default_rng(int(seed))


def add(session, name):
    session.add_features(rng.normal(size=(5, 32)), keys=[f"{name}-{row}" for row in range(5)])


def erase(session, name):
    add(session, name)
    session.erase(f"{name}-0")


def merge(session, name):
    with Session.open(colleague) as theirs:
        add(theirs, name)
        theirs.judge(f"{name}-0", f"{name}-1", "match")
    session.merge(colleague)


JOBS = {
    "review": lambda session, _: session.pass_over("p00c0", ["p01c0"]) or session.undo(),
    "import": add,
    "train": lambda session, _: session.train(),
    "index": lambda session, _: session.build_index(bits=16),
    "merge": merge,
    "erase": erase,
}

for turn in count():
    with Session.open(path) as session:
        for _ in range(3):
            probe, item = (f"p{person:02d}c{rng.integers(3)}" for person in rng.permutation(20)[:2])
            session.judge(probe, item, "strong-negative")
            print(probe, item, flush=True)
        JOBS[job](session, f"{seed}-{turn}")
        print(flush=True)
