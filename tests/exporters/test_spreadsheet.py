import csv
from datetime import datetime

import pytest

from reid_desktop.exporters.tables import write_csv


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("=1+1", "'=1+1"),
        ("  @SUM(A1)", "'  @SUM(A1)"),
        ("+44 20", "'+44 20"),
        ("-2+3", "'-2+3"),
        ("\tx", "'\tx"),
        ("'=1", "''=1"),
        ("'tis", "'tis"),
        ("-33.86", "-33.86"),
        ('a,"b"\n東京', 'a,"b"\n東京'),
        (-1.5, "-1.5"),
        (None, ""),
        (datetime(2024, 5, 6, 7, 8, 9), "2024-05-06 07:08:09"),
    ],
)
def test_only_what_a_spreadsheet_would_run_is_changed(tmp_path, cell, written):
    write_csv(tmp_path / "table.csv", ["=header", "other"], [[cell, 1]])
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["'=header", "other"], [written, "1"]]
