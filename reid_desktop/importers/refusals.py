"""Formats that are known but not read, each with the way round."""

import re
from pathlib import Path

from reid_desktop.features.files import Unreadable
from reid_desktop.importers.table import Table

_AS_TABLE = "save it as .xlsx or CSV"
_BY_SUFFIX = {
    ".xls": f"it is an old Excel workbook; {_AS_TABLE}",
    ".xlsb": f"it is a binary Excel workbook; {_AS_TABLE}",
    ".ods": f"it is an OpenDocument spreadsheet; {_AS_TABLE}",
    ".numbers": f"it is a Numbers spreadsheet; {_AS_TABLE}",
    ".parquet": "it is a Parquet table; save it as CSV",
    ".rds .rdata": "it is R data; save its table with write.csv",
    ".ddb .tdb": "it is a Timelapse database; export its data from Timelapse as CSV",
    ".db .sqlite .sqlite3 .mdb .accdb": "it is a database; export its table of images as CSV",
    ".xml": "it is XML, as from CVAT or Pascal VOC; export it as MOT, COCO or Ultralytics labels",
    ".yaml .yml": "it is YAML; for an Ultralytics data set, import the folder that holds it",
    ".slp": "it is a SLEAP project; export boxes as CSV, with frame, track, x1, y1, x2 and y2",
    ".pkl .pickle .pt .pth": "it is a pickle, which could run code; save arrays with numpy.savez",
    ".zip .7z .rar .tar .gz .tgz": "it is an archive; unpack it, and import what it holds",
}
_BY_FIRST_LINE = {
    r"(\d+ -?\d+ )?[A-Za-z_]+( -?[\d.]+){14,15}$": "it is KITTI text; convert it to MOT text",
    r"# 1: Detection or Track-id": "it is a VIAME table; export it from DIVE as COCO",
    r"scorer .*DLC": "it is DeepLabCut's key points; make boxes of them, in x1, y1, x2 and y2",
}


def refuse_file(path: Path) -> Unreadable:
    suffix = path.suffix.lower()
    known = (reason for suffixes, reason in _BY_SUFFIX.items() if suffix in suffixes.split())
    return Unreadable(path, next(known, "it is not an image, a table, boxes or features"))


def check_table(table: Table) -> None:
    first_line = " ".join(table.head[0].cells[:20])
    for pattern, reason in _BY_FIRST_LINE.items():
        if re.match(pattern, first_line):
            raise Unreadable(table.path, reason)
