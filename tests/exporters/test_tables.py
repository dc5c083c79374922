import hashlib


def test_sightings_are_in_time_order_with_who_confirmed_each(case, photos, table, tmp_path):
    case.set_clock_offset("hall", 15)
    case.export(tmp_path / "out.csv")
    rows = table(tmp_path / "out.csv")
    assert [(r["identity"], r["key"], r["time"][11:], r["confirmed_by"]) for r in rows] == [
        ("Ann", "a2.jpg", "10:00:25", "first"),
        ("Ann", "a1.jpg", "10:00:30", "first; second"),
        ("Ann", "a3.jpg", "10:00:35", "second"),
        ("Bob", "b1.jpg", "11:00:00", "second"),
        ("Bob", "b2.jpg", "11:05:00", "second"),
    ]
    assert rows[0]["sha256"] == hashlib.sha256((photos / "a2.jpg").read_bytes()).hexdigest()
    assert rows[0]["remark"] == "'=a2"


def test_the_basis_tells_a_person_from_a_tracker_and_an_import(session, table, tmp_path):
    session.add_features(
        [[float(n), 1, n % 3] for n in range(8)],
        keys=list("abcdefgh"),
        tracks=["1", "1", None, "2", "2", None, None, None],
        identities=[None, None, None, None, None, "Known", None, None],
    )
    session.judge("c", "a", "match")
    session.judge("c", "d", "match")
    session.retract("c", "d")
    session.finish("g", "new")
    session.finish("h", "not-found", 150)
    session.export(tmp_path / "out.csv", unidentified=True)
    rows = {row["key"]: row for row in table(tmp_path / "out.csv")}
    assert {key: (row["basis"], row["confirmed_by"]) for key, row in rows.items()} == {
        "a": ("match", "first"),
        "b": ("matched track", "first"),
        "c": ("match", "first"),
        "d": ("track", ""),
        "e": ("track", ""),
        "f": ("import", ""),
        "g": ("new", "first"),
        "h": ("", ""),
    }
    assert (rows["h"]["identity"], rows["h"]["outcome"]) == ("", "not-found")


def test_an_imported_column_never_takes_the_place_of_ours(session, photos, table, tmp_path):
    (photos / "one.csv").write_text("path,identity,basis\na1.jpg,Ann,hearsay\n")
    session.add(photos / "one.csv")
    session.export(tmp_path / "out.csv")
    (row,) = table(tmp_path / "out.csv")
    assert (row["basis"], row["basis (imported)"]) == ("import", "hearsay")


def test_the_log_keeps_what_was_undone_and_who_undid_it(people, table, tmp_path):
    people.judge("p00c0", "p01c0", "strong-negative")
    people.pass_over("p00c0", ["p02c0", "p03c0"])
    people.operator = "second"
    people.undo()
    people.retract("p00c0", "p01c0")
    people.export(tmp_path / "log.csv", "log")
    columns = "step", "operator", "kind", "item", "in_force"
    assert [tuple(map(row.get, columns)) for row in table(tmp_path / "log.csv")] == [
        ("1", "first", "strong-negative", "p01c0", "no"),
        ("2", "first", "pass-over", "p02c0", "no"),
        ("2", "first", "pass-over", "p03c0", "no"),
        ("2", "second", "undo", "", "no"),
        ("3", "second", "retract", "p01c0", "yes"),
    ]
