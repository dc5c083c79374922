from pathlib import Path

from reid_desktop import Session


def test_the_first_match_of_the_demo_lifts_the_other_sightings(run, tmp_path):
    path = Path(run("demo", tmp_path, "--no-window").stdout.strip())
    with Session.open(path) as session:
        probe = session.items("probe")[0]

        def sightings():
            ranking = enumerate(session.rank(probe.key, None), 1)
            return {c.key: n for n, c in ranking if session.item(c.key).truth == probe.truth}

        (first, rank), *others = sightings().items()
        assert rank <= 10
        session.judge(probe.key, first, "match")
        assert sum(sightings().values()) < sum(rank - 1 for _, rank in others)

    run("demo", tmp_path, "--no-window")
    with Session.open(path) as session:
        assert len(session.verdicts()) == 1
