"""Other tools' files, as those tools write them, are read with no options."""

import json
from datetime import date, datetime, time

import openpyxl
import pytest
from PIL import Image

from reid_desktop import ReidError
from tests.importers.samples import RED, looks_like, picture, tile, video, write

BOX = (10, 20, 40, 60)


@pytest.fixture(autouse=True)
def photos(tmp_path):
    for seed, name in enumerate(["a.jpg", "b.jpg", "North/1.JPG", "South/1.JPG"]):
        picture(tmp_path / name, seed, size=(200, 100))


@pytest.fixture
def add(session, tmp_path):
    def add(text, name="table.csv", **options):
        text = text if isinstance(text, str) else json.dumps(text)
        return session.add(write(tmp_path / name, text), **options)

    return add


def frames(folder, count=3, first=1):
    for number in range(first, first + count):
        picture(folder / f"{number:06}.jpg", 10 + number, (200, 100))


def seen(session, *fields):
    return [tuple(getattr(item, field) for field in fields) for item in session.items()]


BOXES = [
    ("x,y,w,h", "10,20,40,60"),
    ("Y2,X2,Y1,X1", "80,50,20,10"),
    ("left,top,right,bottom,width,height", "10,20,50,80,200,100"),
    ("x_center,y_center,width,height", "30,50,40,60"),
    ("cx,cy,w,h", "0.15,0.5,0.2,0.6"),
    ("xmin,ymin,xmax,ymax", "0.05,0.2,0.25,0.8"),
    ("width,height,bbox_x,bbox_y,bbox_width,bbox_height", "200,100,0.05,0.2,0.2,0.6"),
    ("X (px),Y (px),Width (px),Height (px)", "10,20,40,60"),
    ("centroid_x_norm,centroid_y_norm,w_norm,h_norm", "0.15,0.5,0.2,0.6"),
    ("xtl,ytl,xbr,ybr", "10,20,50,80"),
    ("xyxy", "[10. 20. 50. 80.]"),
    ("bbox_tlwh", '"(10, 20, 40, 60)"'),
    ("box", "\"{'x1': 10.0, 'y1': 20.0, 'x2': 50.0, 'y2': 80.0}\""),
]


@pytest.mark.parametrize(("header", "cells"), BOXES)
def test_a_header_says_what_a_box_is_in_manifests_and_trackers(
    session, add, tmp_path, header, cells
):
    frames(tmp_path / "gate")
    add(f"{header},path\n{cells},a.jpg\n")
    add(f"Track ID,{header},frame_idx\n7,{cells},2\n", "gate.csv")
    assert seen(session, "box", "track", "frame") == [(BOX, None, None), (BOX, "7", 2)]


@pytest.mark.parametrize(
    ("header", "cells", "answer", "box"),
    [
        ("bbox", '"[10, 20, 50, 80]"', "corners", BOX),
        ("x,y,w,h", "0.5,0.5,0.2,0.4", "centres", (80, 30, 40, 40)),
    ],
)
def test_a_box_that_reads_two_ways_is_asked_about(session, add, header, cells, answer, box):
    with pytest.raises(ReidError, match=r"line 2.*box_format"):
        add(f"path,{header}\na.jpg,{cells}\n")
    add(f"path,{header}\na.jpg,{cells}\n", box_format=answer)
    assert seen(session, "box") == [(box,)]


@pytest.mark.parametrize(
    "text",
    [
        "# frame id x1 y1 x2 y2\n2 7 10 20 50 80\n",
        "frame,id,x1,y1,x2,y2\n000002.jpg,7,10,20,50,80\n",
        "2 7 11 21 40 60 -1 -1 -1 -1 0\n",
    ],
)
def test_what_tracking_scripts_write(session, add, tmp_path, text):
    frames(tmp_path / "gate")
    add(text, "gate.txt")
    assert seen(session, "path", "box", "track") == [(tmp_path / "gate/000002.jpg", BOX, "7")]


def test_a_crop_is_not_cut_again_by_its_box_in_the_frame(session, add, tmp_path):
    add(f"crop_path,x1,y1,x2,y2\n{(tmp_path / 'a.jpg').as_uri()},10,20,50,80\n")
    assert seen(session, "path", "box") == [(tmp_path / "a.jpg", None)]


def test_one_row_can_settle_how_all_boxes_read(session, add):
    add('path,bbox\na.jpg,"[10,20,40,60]"\nb.jpg,"[100,20,40,60]"\n')
    assert seen(session, "box") == [(BOX,), ((100, 20, 40, 60),)]


def test_fractions_are_of_the_upright_image(session, add, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture(tmp_path / "turned.jpg", size=(100, 200), exif=exif)
    add("path,left,top,width,height\nturned.jpg,0.05,0.2,0.2,0.6\n")
    assert seen(session, "box") == [(BOX,)]


def test_columns_that_look_useful_are_not_dropped_without_a_word(add):
    notes = add("path,mask,Aufnahme,area,DateTime\na.jpg,m.png,3.4.2026,1 2 3 4,46125.6\n").notes
    assert [note.split(",")[0] for note in notes[:4]] == [
        "The column 'mask' looks like a path",
        "The column 'Aufnahme' looks like a date",
        "The column 'area' looks like a box",
        "The column 'DateTime' is only kept as text: '46125.6' is no time.",
    ]


def test_wildlife_datasets(session, add):
    add(
        ",image_id,identity,path,bbox,date\n"
        '0,0,Ada,a.jpg,"[10.0, 20.0, 40.0, 60.0]",2021-05-01\n'
        "1,1,unknown,b.jpg,,\n2,2,Unknown,North/1.JPG,,\n"
    )
    assert seen(session, "identity", "box") == [("Ada", BOX), (None, None), (None, None)]


def test_timelapse(session, add, tmp_path):
    add(
        "File,RelativePath,Folder,Date,Time\n"
        "1.JPG,North,survey,01-Apr-2026,05:30:00\n1.JPG,South\\,survey,02-Apr-2026,06:30:00\n"
    )
    assert seen(session, "path", "time") == [
        (tmp_path / "North/1.JPG", datetime(2026, 4, 1, 5, 30)),
        (tmp_path / "South/1.JPG", datetime(2026, 4, 2, 6, 30)),
    ]


def test_camtrapr_from_another_computer(session, add):
    report = add(
        '"","Station","Camera","Individual","DateTimeOriginal","Directory","FileName"\n'
        '"1","N","A","Ada",2026-04-01 05:30:00,"D:/survey/North","1.JPG"\n'
        '"2","S","A",NA,2026-04-02 06:30:00,"D:/survey/South","1.JPG"\n'
    )
    assert seen(session, "key", "camera", "identity") == [
        ("North/1.JPG", "N", "Ada"),
        ("South/1.JPG", "S", None),
    ]
    assert "D:/survey/North/1.JPG is taken to be" in report.notes[0]


def test_a_missing_folder_does_not_make_another_file_the_image(add):
    report = add("Directory,FileName\nEast,a.jpg\nWest,a.jpg\n")
    assert (report.added, len(report.skipped)) == (0, 2)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_wildbook_workbook(session, tmp_path):
    parts = "mediaAsset0", "mediaAsset1", "year", "month", "day", "hour", "minutes", "locationID"
    rows = [
        ["MarkedIndividual.individualID", *(f"Encounter.{part}" for part in parts)],
        [17, "a.jpg", "b.jpg", 2020, 6, 3, 14, "05", "Bay"],
        [None, "North/1.JPG", None, 2019, 6],
    ]
    report = session.add(workbook(tmp_path / "bulk.xlsx", help=[["Fill in"]], data=rows))
    noon = datetime(2020, 6, 3, 14, 5)
    assert seen(session, "key", "identity", "time", "camera") == [
        ("a.jpg", "17", noon, "Bay"),
        ("b.jpg", "17", noon, "Bay"),
        ("North/1.JPG", None, None, None),
    ]
    assert "without a month or a day" in report.notes[0]


def test_a_workbook_with_dates_and_two_sheets(session, tmp_path):
    header = ["path", "date", "time"]
    rows = [["Survey"], [], header, ["a.jpg", date(2026, 4, 3), time(14, 30)]]
    path = workbook(tmp_path / "t.xlsx", spring=rows, autumn=[header, ["b.jpg"]])
    with pytest.raises(ReidError, match=r"sheet .spring, autumn"):
        session.add(path)
    session.add(path, sheet="spring")
    assert seen(session, "key", "time") == [("a.jpg", datetime(2026, 4, 3, 14, 30))]


def test_heic(session, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2026:04:03 14:30:00"
    session.add(picture(tmp_path / "phone/IMG.HEIC", RED, exif=exif.tobytes()).parent)
    assert seen(session, "time") == [(datetime(2026, 4, 3, 14, 30),)]
    assert looks_like(tile(session, "IMG.HEIC"), RED)


def test_megadetector(session, add, tmp_path):
    def found(category, conf, **more):
        return {"category": category, "conf": conf, "bbox": [0.05, 0.2, 0.2, 0.6], **more}

    video(tmp_path / "v.mp4", 3)
    results = {
        "info": {"detector_metadata": {"typical_detection_threshold": 0.5}},
        "detection_categories": {"1": "animal", "2": "person"},
        "classification_categories": {"0": "fox"},
        "images": [
            {"file": "North\\1.JPG", "detections": [found("1", 0.9, classifications=[["0", 1]])]},
            {"file": "a.jpg", "detections": [found("1", 0.4)]},
            {"file": "v.mp4", "detections": [found("2", 0.6, frame_number=0)]},
            {"file": "c.jpg", "failure": "Failure image access", "detections": None},
        ],
    }
    report = add(results, "md.json")
    assert seen(session, "box", "frame") == [(BOX, None), ((3, 10, 13, 28), 1)]
    assert [(i.extra["class"], i.extra["species"]) for i in session.items()] == [
        ("animal", "fox"),
        ("person", ""),
    ]
    assert [name for name, _ in report.skipped] == ["c.jpg"]
    assert add(results, "md.json", min_score=0.1, classes=["Animal"]).added == 1
    with pytest.raises(ReidError, match=r"no class bird.*animal, person"):
        add(results, "md.json", classes=["bird"])


def test_coco_with_names(session, add, tmp_path):
    picture(tmp_path / "images/train2020/z.jpg", size=(200, 100))
    coco = {
        "images": [{"id": 1, "file_name": "z.jpg", "date_captured": "2017/01/02 12:00:00"}],
        "categories": [{"id": 4, "name": "zebra"}],
        "annotations": [
            {"image_id": 1, "category_id": 4, "bbox": list(BOX), "name": "Z1", "viewpoint": "left"},
            {"image_id": 1, "category_id": 4, "bbox": [90, 0, 9, 9], "name": "____"},
        ],
    }
    add(coco, "annotations/instances_train2020.json")
    noon = datetime(2017, 1, 2, 12)
    assert seen(session, "box", "identity", "time") == [
        (BOX, "Z1", noon),
        ((90, 0, 9, 9), None, noon),
    ]


@pytest.mark.parametrize("part", ["", "observations.csv", "datapackage.json"])
def test_camtrap_dp(session, tmp_path, part):
    write(tmp_path / "datapackage.json", '{"resources": []}')
    write(
        tmp_path / "media.csv",
        "mediaID,deploymentID,timestamp,filePath\n"
        "m1,d1,2021-04-11T20:00:00+01:00,a.jpg\nm2,d1,2021-04-11T21:00:00+01:00,b.jpg\n"
        "m3,d1,2021-04-11T22:00:00+01:00,North/1.JPG\nm4,d1,,https://example.invalid/4\n",
    )
    write(
        tmp_path / "observations.csv",
        "deploymentID,mediaID,eventStart,eventEnd,observationType,individualID,"
        "bboxX,bboxY,bboxWidth,bboxHeight\n"
        "d1,m1,,,animal,Ada,0.05,0.2,0.2,0.6\nd1,m3,,,blank\nd1,m4,,,animal\n"
        "d1,,2021-04-11T19:59:00Z,2021-04-11T20:01:00Z,animal,Bo\n",
    )
    report = session.add(tmp_path / part)
    assert seen(session, "camera", "identity", "box", "time") == [
        ("d1", "Ada", BOX, datetime(2021, 4, 11, 20)),
        ("d1", "Bo", None, datetime(2021, 4, 11, 21)),
    ]
    assert "never fetched" in report.skipped[0].reason


@pytest.mark.parametrize(
    ("sixth", "track"), [("", None), (" 0.83", None), (" 4", "4"), (" 0.83 4", "4")]
)
def test_ultralytics_labels_of_a_video(session, tmp_path, sixth, track):
    video(tmp_path / "run/my_clip.mp4", 12)
    for frame in (10, 2):
        write(tmp_path / f"run/labels/my_clip_{frame}.txt", f"0 0.5 0.5 0.25 0.5{sixth}\n")
    session.add(tmp_path / "run")
    assert seen(session, "camera", "frame", "track", "box") == [
        ("my_clip", frame, track, (24, 12, 16, 24)) for frame in (2, 10)
    ]


def test_an_ultralytics_data_set(session, tmp_path):
    write(tmp_path / "set/data.yaml", "names:\n  0: cat\n  1: dog\n")
    for kind, split in enumerate(["train", "val"]):
        picture(tmp_path / f"set/images/{split}/p_1.jpg", kind, (200, 100))
        write(tmp_path / f"set/labels/{split}/p_1.txt", f"{kind} 0.15 0.5 0.2 0.6\n")
    session.add(tmp_path / "set", classes=["dog"])
    assert seen(session, "path", "box") == [(tmp_path / "set/images/val/p_1.jpg", BOX)]


@pytest.mark.parametrize(
    ("name", "endings", "classes"),
    [
        ("road.txt", ["1,2,0.91", "1,7,0.8"], ["2", "7"]),  # boxmot
        ("road.txt", ["0.91,3,0", "0.8,8,1"], ["3", "8"]),  # Its later versions.
        ("annotations/road.txt", ["1,4,0,1", "1,9,1,2", "0,0,0,0"], ["car", "bus"]),  # VisDrone
        ("cvat/gt/gt.txt", ["1,1,1.0", "1,2,1.0", "0,2,1.0"], ["big cat", "dog"]),
    ],
)
def test_no_class_is_dropped_unasked(session, add, tmp_path, name, endings, classes):
    for folder in "road", "sequences/road":
        frames(tmp_path / folder)
    frames(tmp_path / "cvat/img1", first=0)
    write(tmp_path / "cvat/gt/labels.txt", "big cat\ndog\n")
    add("".join(f"1,{n},{n}1,21,40,60,{end}\n" for n, end in enumerate(endings, 1)), name)
    assert [item.extra["class"] for item in session.items()] == classes
    assert session.items()[0].box == BOX


def test_ai_city_ids_hold_across_cameras(session, add, tmp_path):
    video(tmp_path / "S01/c001/vdo.avi", 3)
    video(tmp_path / "S01/c002/vdo.avi", 4)
    add("1 5 2 1 2 30 40 -1 -1\n1 5 3 1 2 30 40 -1 -1\n2 5 1 3 4 30 40 -1 -1\n", "S01/out.txt")
    assert seen(session, "camera", "frame", "box") == [
        ("c001", 2, (1, 2, 30, 40)),
        ("c001", 3, (1, 2, 30, 40)),
        ("c002", 1, (3, 4, 30, 40)),
    ]
    assert [len(keys) for keys in session.identities().values()] == [3]


def test_an_ai_city_scene(session, tmp_path):
    for length, camera in enumerate(["c001", "c002"], 2):
        video(picture(tmp_path / f"S01/{camera}/roi.jpg").with_name("vdo.avi"), length)
        write(tmp_path / f"S01/{camera}/gt/gt.txt", "1,7,10,10,30,20,1,-1,-1,-1\n")
    session.add(tmp_path / "S01")
    assert seen(session, "camera", "identity") == [("c001", "S01 id 7"), ("c002", "S01 id 7")]


@pytest.mark.parametrize("first", [0, 1])
def test_a_manifest_counts_a_videos_frames_from_0_if_it_has_one(session, add, tmp_path, first):
    video(tmp_path / "v.mp4", 3)
    add(f"filename,frame\nv.mp4,{first + 2}\nv.mp4,{first}\n")
    assert seen(session, "frame") == [(3,), (1,)]


def test_a_tracker_table_of_several_videos_with_times(session, add, tmp_path):
    video(tmp_path / "in.mp4", 3)
    video(tmp_path / "out.mp4", 4)
    add(
        "video,timestamp,frame,label,id,x1,y1,x2,y2\n"
        "in.mp4,2026-04-03 14:00,0,car,1,0,0,9,9\nin.mp4,2026-04-03 14:00,0,bus,1,20,0,29,9\n"
        "out.mp4,2026-04-03 15:00,2,car,1,0,0,9,9\n"
    )
    assert [(i.camera, i.track, i.frame, i.time.hour) for i in session.items()] == [
        ("in", "car-1", 1, 14),
        ("in", "bus-1", 1, 14),
        ("out", "1", 3, 15),
    ]


@pytest.mark.parametrize(
    ("name", "text", "called"),
    [
        ("t.xls", "x", "old Excel workbook; save it as .xlsx or CSV"),
        ("t.ddb", "x", "Timelapse database"),
        ("t.xml", "<annotations/>", "CVAT"),
        ("t.json", '{"shapes": []}', "LabelMe"),
        ("t.json", '[{"image_id": 1}]', "COCO results"),
        ("t.txt", "0 1 Car" + " 1.5" * 14, "KITTI"),
        ("t.txt", "684,8,273,116,1,4,0,0", "VisDrone"),
        ("t.txt", "0" + " 0.5" * 8, "Ultralytics outlines"),
    ],
)
def test_a_known_format_that_is_not_read_is_refused_by_name(add, name, text, called):
    with pytest.raises(ReidError, match=called):
        add(text, name)
