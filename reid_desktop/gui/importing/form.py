"""The options of an import. It shows those that fit the source, and those that were asked for."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, get_args

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from reid_desktop.domain.items import FeatureKind
from reid_desktop.domain.subjects import Subject
from reid_desktop.features.downloads import PUBLISHED
from reid_desktop.features.files import VIDEO_SUFFIXES
from reid_desktop.features.presets import PRESETS
from reid_desktop.gui.importing.fields import (
    Amount,
    Choice,
    Count,
    Field,
    Moment,
    Place,
    Text,
    Tick,
    Ticks,
)
from reid_desktop.gui.importing.model_download import ModelDownload
from reid_desktop.gui.session.worker import Worker
from reid_desktop.gui.widgets.basic import label
from reid_desktop.importers.columns import FIELDS, SIZES, USUAL_FIELDS
from reid_desktop.importers.source import Format, ImportOptions, OptionNeeded
from reid_desktop.workflow.importing.preview import FORMAT_NAMES, Preview
from reid_desktop.workflow.importing.recipes import ABOUT_MOTION, MOTION

OWN_FILE = "file"
_FITTING: Mapping[str, Sequence[str]] = {
    "folder": ("folders", "boxer"),
    "video": ("finder", "per_track", "fps"),
    "market": ("splits",),
    "veri": ("splits",),
    "msmt17": ("splits",),
    "manifest": ("images", "features", "boxer"),
    "mot": ("frames", "per_track", "start", "fps", "min_score"),
    "yolo": ("images", "frames", "per_track", "start", "min_score"),
    "megadetector": ("images", "min_score"),
    "coco": ("images",),
    "camtrap": ("images",),
    "features": ("images",),
}
_ROLES = {
    "Automatic": None,
    "Probes, to be identified": "probe",
    "Gallery, to be searched": "gallery",
    "Both, matched among themselves": "both",
}
_SUBJECTS = {subject.capitalize(): subject for subject in get_args(Subject)}
_COLUMN = "columns."


def _source_fields() -> dict[str, Field]:
    """By the name of their option. Those that start without choices get them from a question."""
    formats = {FORMAT_NAMES[format]: format for format in get_args(Format)}
    videos = f"Videos (*{' *'.join(VIDEO_SUFFIXES)})"
    return {
        "subject": Choice("Pictures show", _SUBJECTS),
        "format": Choice("Read as", {"Automatic": None, **formats}),
        "folders": Choice(
            "Subfolders are",
            {
                "Just folders": None,
                "Identities": "identity",
                "Cameras": "camera",
                "Encounters": "encounter",
            },
        ),
        "encounter_gap": Amount("Encounter gap (min)", "Not by time", 10_000),
        "splits": Choice(
            "Parts",
            {"All": None, "Queries and gallery": ("query", "test"), "Training set": ("train",)},
        ),
        "role": Choice("Role", _ROLES),
        "camera": Text("Camera", "From the source, if any"),
        "frames": Place("Frames", "Nearby", videos, folders=True),
        "first_frame": Choice("Frames count from", {"Choose…": None, "0": 0, "1": 1}),
        "per_track": Count("Crops a track", ImportOptions.per_track),
        "start": Moment("Starts at"),
        "time_zone": Text("Time zone", "The session's, or the data's"),
        "fps": Amount("Frames a second", "As recorded", 1000),
        "images": Place("Images are in", "Its own folder", folders=True),
        "features": Place("Feature file", "None", "Features (*.npy *.npz *.mat *.h5 *.hdf5 *.csv)"),
        "classes": Ticks("Classes"),
        "min_score": Amount("Least score", "Automatic", 1, step=0.05),
        "sheet": Choice("Sheet", {"": None}),
        "box_format": Choice(
            "Boxes are",
            {
                "Choose…": None,
                "Left, top, width, height": "sizes",
                "Left, top, right, bottom": "corners",
                "Centre, width, height": "centres",
            },
        ),
        "date_order": Choice("Dates are", {"": None}),
        "same_model": Tick("Features", "Come from the session's model"),
        "encoding": Choice("Encoding", {"": None}),
        "variable": Choice("Features are in", {"": None}),
    }


def model_fields(kind: FeatureKind | None) -> dict[str, Field]:
    deep = {
        f"Deep model for {model.subject}": model.name
        for model in PUBLISHED.values()
        if not model.detects
    }
    presets = {name: name for name in PRESETS}
    return {
        "describer": Choice(
            "Describe with", {"Built-in descriptor": None, **deep, "An ONNX model": OWN_FILE}
        ),
        "model": Place("Model", "As before" if kind else "", "ONNX models (*.onnx)"),
        "preset": Choice("Preset", {"Choose…": None, **presets}),
        "join": Tick("Join", "Use the built-in descriptor too"),
    }


def _detector_fields() -> dict[str, Field]:
    """`finder` is for recordings and `boxer` for photos. Both stand for the option `detector`."""
    models = {"YOLOX": "yolox", "DETR: slow and thorough": "detr"}
    own = {"A YOLOX file of your own": OWN_FILE}
    return {
        "finder": Choice("Detector", models | {"Motion: needs no model": MOTION} | own),
        "boxer": Choice("Detector", {"None: the images are crops": None} | models | own),
        "detector": Place("Its file", "", "ONNX models (*.onnx)"),
    }


class OptionsForm(QWidget):
    """`kind`, `subject` and `has_names` tell what the session holds already."""

    changed = Signal()

    def __init__(
        self, kind: FeatureKind | None, subject: Subject, has_names: bool, worker: Worker
    ) -> None:
        super().__init__()
        self._kind, self._has_names = kind, has_names
        self._fitting: set[str] = set()
        self._asked: set[str] = set()
        self._takes_model = False
        self._chosen_columns: dict[str, str] = {}
        self._columns = {
            _COLUMN + name: Choice(name.capitalize().replace("_", " "), {"": None})
            for name in FIELDS
        }
        self.fields = _source_fields() | _detector_fields() | model_fields(kind)
        if isinstance(question := self.fields["subject"], Choice):
            question.offer(_SUBJECTS, subject)
        self._layout = QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 8, 0)
        for field in self.fields.values():
            self._layout.addRow(field.title, field)
        self.detector_download, self._motion = (
            ModelDownload(worker),
            label(ABOUT_MOTION, "muted", wrap=True),
        )
        for part in (self.detector_download, self._motion):
            self._layout.insertRow(list(self.fields).index("detector"), part)
        self.download = ModelDownload(worker)
        self._layout.addRow(self.download)
        self._columns_heading = label("Columns", "heading")
        self._layout.addRow(self._columns_heading)
        for option, choice in self._columns.items():
            self._layout.addRow(choice.title, choice)
            choice.changed.connect(partial(self._choose_column, option))
        self.fields.update(self._columns)
        self.fields["folders"].changed.connect(self._suggest_role)
        for field in self.fields.values():
            field.changed.connect(self._show_fields)
            field.changed.connect(self.changed)
        self.download.installed.connect(self.fields["describer"].changed)
        self.detector_download.installed.connect(self.fields["finder"].changed)
        self._show_fields()

    def options(self) -> dict[str, Any]:
        """The keywords for `Session.add`."""
        values = {name: self.fields[name].value for name in self._shown() - self._columns.keys()}
        describer = values.pop("describer", None)
        if describer in PUBLISHED and not self.download.is_needed:
            values["model"] = describer
        detector = values.pop("finder", None) or values.pop("boxer", None)
        if detector not in (None, OWN_FILE) and not self.detector_download.is_needed:
            values["detector"] = detector
        values["columns"] = dict(self._chosen_columns)
        return {name: value for name, value in values.items() if value is not None}

    def what_is_missing(self) -> str:
        """What the user must do before importing, if anything."""
        if "preset" in self._shown() and not self.fields["model"].value:
            return "Choose the model's file."
        if "detector" in self._shown() and not self.fields["detector"].value:
            return "Choose the detector's file."
        if self.detector_download.is_needed:
            motion = ", or choose Motion" if "finder" in self._fitting else ""
            return f"Download the detector first{motion}."
        return "Download the model first." if self.download.is_needed else ""

    def fit(self, seen: Preview) -> None:
        self._takes_model = seen.feature_width is None and seen.format != "session"
        self._fitting = set(_FITTING.get(seen.format, ()))
        if seen.format != "session":
            self._fitting |= {"role", "camera", "time_zone", "subject"}
        if seen.feature_width is not None:
            self._fitting.discard("boxer")
        if len(seen.classes) > 1 and isinstance(classes := self.fields["classes"], Ticks):
            classes.offer(seen.classes)
            self._fitting.add("classes")
        usual: tuple[str, ...] = ("frame", "track") if seen.format == "mot" else USUAL_FIELDS
        usual += ("encounter", "side") if self._shows_animals() else ()
        usual += () if {"x", "centre_x", "box"} & seen.columns.keys() else SIZES
        for name in (*usual, *seen.columns, *self._chosen_columns) if seen.headers else ():
            self._offer_headers(_COLUMN + name, seen.headers, seen.columns.get(name))
            self._fitting.add(_COLUMN + name)
        self._suggest_role()
        self._show_fields()

    def ask(self, question: OptionNeeded) -> None:
        """Bring up the control that answers it."""
        field = self.fields[question.option]
        if question.option in self._columns:
            self._offer_headers(question.option, question.choices, None)
        elif isinstance(field, Choice) and not field.box.itemText(0):
            field.offer({"Choose…": None} | {choice: choice for choice in question.choices})
        if question.option not in self._model_options():
            self._asked.add(question.option)
        self._show_fields()
        field.setFocus()

    def _suggest_role(self) -> None:
        """Photos of known individuals are there to be searched, and need no review themselves.
        A folder of animals that follows their catalogue is a season to identify."""
        role, are_known = self.fields["role"], self.fields["folders"].value == "identity"
        is_season = self._has_names and self._shows_animals() and "folders" in self._fitting
        suggested = "gallery" if are_known else "probe" if is_season else None
        if isinstance(role, Choice) and not role.was_chosen:
            role.offer(_ROLES, suggested)

    def _offer_headers(self, option: str, headers: Sequence[str], chosen: str | None) -> None:
        self._columns[option].offer({"(none)": ""} | {name: name for name in headers}, chosen)

    def _choose_column(self, option: str) -> None:
        self._chosen_columns[option.removeprefix(_COLUMN)] = str(self._columns[option].value)

    def _shown(self) -> set[str]:
        detecting = {"detector"} if self._detector() == OWN_FILE else set()
        grouping = {"encounter_gap"} if self._shows_animals() else set()
        always = {"format"} | self._fitting | self._asked
        return always | self._model_options() | detecting | grouping

    def _shows_animals(self) -> bool:
        return "subject" in self._fitting and self.fields["subject"].value == "animals"

    def _detector(self) -> object:
        return next((self.fields[name].value for name in self._fitting & {"finder", "boxer"}), None)

    def _model_options(self) -> set[str]:
        if not self._takes_model:
            return set()
        if self._kind:  # Only the place of the session's model can still change.
            return {"model"} if self._kind.models else set()
        describer = self.fields["describer"].value
        own = {"model", "preset"} if describer == OWN_FILE else set()
        return {"describer", "join", *own} if describer else {"describer"}

    def _show_fields(self) -> None:
        shown = self._shown()
        for name, field in self.fields.items():
            self._layout.setRowVisible(field, name in shown)
        self.download.offer(self.fields["describer"].value if "describer" in shown else None)
        self.detector_download.offer(self._detector())
        self._layout.setRowVisible(self.detector_download, self.detector_download.is_needed)
        self._layout.setRowVisible(self._motion, self._detector() == MOTION)
        self._layout.setRowVisible(self.download, self.download.is_needed)
        self._layout.setRowVisible(self._columns_heading, not shown.isdisjoint(self._columns))
