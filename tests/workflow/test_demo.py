from pathlib import Path

from reid_desktop import Session


def sightings(session, probe):
    """The probe's true matches, by their rank."""
    ranking = enumerate(session.rank(probe.key, None), 1)
    return {rank: c.key for rank, c in ranking if session.item(c.key).truth == probe.truth}


def test_the_first_match_of_the_demo_puts_the_other_sightings_on_top(run, tmp_path):
    path = Path(run("demo", tmp_path, "--no-window").stdout.strip())
    with Session.open(path) as session:
        probe = session.items("probe")[0]
        before = sightings(session, probe)
        assert min(before) <= 18
        session.judge(probe.key, before[min(before)], "match")
        assert list(sightings(session, probe)) == list(range(1, len(before)))

    run("demo", tmp_path, "--no-window")
    with Session.open(path) as session:
        assert len(session.verdicts()) == 1
