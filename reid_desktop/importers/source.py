"""What a user asks of an import, and what was understood before anything is written."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self, get_args, overload

import msgspec

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import MAX_ITEMS, Box, Item, Role, Skipped, Source
from reid_desktop.domain.subjects import Subject
from reid_desktop.domain.times import zone_named

Format = Literal[
    "folder",
    "image",
    "market",
    "veri",
    "msmt17",
    "manifest",
    "mot",
    "aicity",
    "yolo",
    "megadetector",
    "coco",
    "camtrap",
    "features",
    "video",
]
BoxFormat = Literal["sizes", "corners", "centres"]
Folders = Literal["identity", "camera", "encounter"]
DateOrder = Literal["day-first", "month-first", "year-first"]
Split = Literal["query", "test", "train"]


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """The keywords of `Session.add`. docs/importing.md explains each."""

    format: Format | None = None
    role: Role | None = None
    camera: str | None = None
    folders: Folders | None = None
    encounter_gap: float | None = None
    """Minutes."""
    splits: Sequence[Split] = ()
    box: tuple[int, int, int, int] | None = None

    columns: Mapping[str, str] = field(default_factory=dict)
    """Field to header. An empty header leaves the field unused."""
    sheet: str | None = None
    box_format: BoxFormat | None = None
    classes: Sequence[str] = ()
    min_score: float | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    time_zone: str | None = None

    frames: Path | str | None = None
    first_frame: int | None = None
    per_track: int = 5
    start: datetime | str | None = None
    fps: float | None = None

    at: float | None = None
    detector: Path | str | None = None
    subject: Subject | None = None
    recordings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By a recording's path in the source, or with a tracker its name: `camera` and `start`."""

    features: Path | str | None = None
    variable: str | None = None
    images: Path | str | None = None
    same_model: bool = False

    model: Path | str | None = None
    preset: str | None = None
    join: bool = False
    scheduler: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        known = [option.name for option in fields(cls)]
        if unknown := options.keys() - set(known):
            raise ReidError(f"An import has no option {min(unknown)}; it has {', '.join(known)}.")
        return cls(**options)

    def __post_init__(self) -> None:
        _check_choice("format", self.format, get_args(Format))
        _check_choice("role", self.role, get_args(Role))
        _check_choice("subject", self.subject, get_args(Subject))
        _check_choice("folders", self.folders, get_args(Folders))
        _check_choice("date_order", self.date_order, get_args(DateOrder))
        _check_choice("first_frame", self.first_frame, (0, 1))
        _check_choice("box_format", self.box_format, get_args(BoxFormat))
        for option, value in ("splits", self.splits), ("classes", self.classes):
            if isinstance(value, str | int):
                raise ReidError(f"The option {option} takes a list, such as [{value!r}].")
        for split in self.splits:
            _check_choice("splits", split, get_args(Split))
        if self.time_zone:
            zone_named(self.time_zone)
        if self.encounter_gap is not None and not self.encounter_gap > 0:
            raise ReidError("The option encounter_gap must be above 0 minutes.")
        if self.per_track < 1:
            raise ReidError("The option per_track must be at least 1.")
        if self.fps is not None and not 0.001 <= self.fps <= 100_000:
            raise ReidError("The option fps must be above 0: from 0.001 to 100,000.")


def _check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value is not None and value not in choices:
        listed = ", ".join(map(str, choices))
        raise ReidError(f"The option {option} must be one of {listed}, not {value!r}.")


@dataclass(frozen=True)
class Footage:
    """A raw recording, in which a detector has yet to find the items."""

    name: str
    """Its path in the source."""
    path: Path
    camera: str
    camera_is_guess: bool
    start: datetime | None
    start_guessed_from: str | None
    """Its 'name' or its 'container'."""
    duration: float | None

    def source(self, fps: float | None) -> Source:
        return Source(
            self.name,
            "recording",
            str(self.path),
            self.camera,
            self.start,
            start_is_guess=bool(self.start_guessed_from),
            fps=fps,
        )


@dataclass(frozen=True)
class ParsedSource:
    format: Format | Literal["session"]
    items: Sequence[Item]
    features: Floats | None = None
    """(len(items), D), when the source brings its own."""
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user should know about how the source was read."""
    headers: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a table: which of its headers fills which field."""
    classes: Sequence[str] = ()
    """All that its rows name, chosen or not."""
    recordings: Sequence[Source] = ()
    """Those that a tracker's boxes belong to."""
    feature_names: Sequence[str] = ()
    """The headers of the features, unless they only count the columns."""
    named: bool = True
    """False if the keys were made up, as for a bare array."""
    footage: Sequence[Footage] = ()


class OptionNeeded(ReidError):
    """The source can be read in more than one way, and the named option settles which."""

    def __init__(self, question: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(question, option, choices)
        self.question, self.option, self.choices = question, option, choices

    def __str__(self) -> str:
        return self.asking_for(f"the option {self.option}")

    def asking_for(self, option: str) -> str:
        choices = f" ({', '.join(self.choices)})" if self.choices else ""
        return f"{self.question}: give {option}{choices}."


class LazyItems(Sequence[Item]):
    """Items that are made when asked for, so that a long source keeps no object for each."""

    def __init__(self, count: int, make: Callable[[int], Item]) -> None:
        self._rows, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Item]:
        return map(self._make, self._rows)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return [self._make(row) for row in self._rows[index]]
        return self._make(self._rows[index])


def packed(items: Iterable[Item]) -> LazyItems:
    """Hold items in one buffer, at a fraction of their size as objects."""
    encoder = msgspec.json.Encoder(enc_hook=str)  # MessagePack would lose a time's offset.
    decoder = msgspec.json.Decoder(Item, dec_hook=lambda kind, text: kind(text))
    buffer, ends = bytearray(), array("q", [0])
    for item in items:
        if len(ends) > MAX_ITEMS:
            raise ReidError(f"The source has more than {MAX_ITEMS:,} items.")
        try:
            buffer += encoder.encode(item)
        except UnicodeEncodeError as error:
            raise ReidError(f"The name of {str(item.path)!a} is not valid text.") from error
        ends.append(len(buffer))
    return LazyItems(len(ends) - 1, lambda row: decoder.decode(buffer[ends[row] : ends[row + 1]]))


def pixel_box(x: float, y: float, width: float, height: float) -> Box:
    """Round the edges to whole pixels. Raises ValueError if nothing is left between them."""
    if not all(abs(value) < 1e7 for value in (x, y, width, height)):
        raise ValueError("the box is not in pixels")
    box = Box(round(x), round(y), round(x + width) - round(x), round(y + height) - round(y))
    if box.width <= 0 or box.height <= 0:
        raise ValueError(f"the box has no area (width {width:g}, height {height:g})")
    return box
