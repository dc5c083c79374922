"""Real kills at random moments. Set REID_KILLS to ask for more of them."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

from reid_desktop import Session

JOBS = ["review", "import", "train", "index", "merge", "erase"]
KILLS_EACH = -(-int(os.environ.get("REID_KILLS", "18")) // len(JOBS))


def kill_at_random(arguments, seed):
    """Returns the pairs whose verdicts were acknowledged."""
    command = [sys.executable, Path(__file__).with_name("busy_reviewer.py"), *arguments, str(seed)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reviewer:
        lines = []
        for _ in range(2):  # The first turn warms up, and the second shows how long a turn takes.
            start = time.monotonic()
            lines += [reviewer.stdout.readline() for _ in range(4)]
        time.sleep(random.Random(seed).random() * (time.monotonic() - start))
        assert reviewer.poll() is None
        reviewer.kill()
        lines += reviewer.stdout.readlines()
    return {frozenset(line.split()) for line in lines if len(line) == len("p00c0 p01c0\n")}


@pytest.mark.parametrize("job", JOBS)
def test_a_kill_loses_no_acknowledged_verdict(people, tmp_path, job):
    for person in range(20):
        people.judge(f"p{person:02d}c0", [f"p{person:02d}c1", f"p{person:02d}c2"], "match")
    with Session.create(tmp_path / "colleague.reid") as colleague:
        colleague.add(people.path)
    people.close()
    acknowledged = set()
    for seed in range(KILLS_EACH):
        acknowledged |= kill_at_random([people.path, colleague.path, job], seed)
        with Session.open(people.path) as session:
            assert acknowledged <= {frozenset([v.probe, v.item]) for v in session.verdicts()}
            assert session.verify().problems == []
            assert session.rank("p00c0")
        assert not list(people.path.rglob("*.unfinished"))
