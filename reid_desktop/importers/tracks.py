"""A table of boxes in the frames of recordings, from which a few crops of each track are kept."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import msgspec
import numpy as np
import xxhash
from msgspec.structs import replace

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.items import Box, Item, Skipped, Source
from reid_desktop.domain.values import label
from reid_desktop.importers.boxes import BoxReader, are_fractions, in_pixels, size_of
from reid_desktop.importers.columns import Columns
from reid_desktop.importers.manifest import RowReader, track_named
from reid_desktop.importers.numerals import is_number
from reid_desktop.importers.recording import Recording, find_recording, recording_among
from reid_desktop.importers.selection import Selection
from reid_desktop.importers.source import ImportOptions, OptionNeeded, ParsedSource, packed
from reid_desktop.importers.table import Row

_LINE, _FRAME, _TRACK, _BOX, _CLASS = 0, 1, 2, slice(3, 7), 7
_WIDTH = 8
_TEXT_IDS = 2.0**53
"""From here on, a track's number stands for an id that is no number."""


@dataclass(frozen=True)
class Dialect:
    """What a tool's boxes mean beyond their columns."""

    origin: int = 0
    """What pixels count from."""
    first_frame: int | None = None
    ignores: Callable[[Mapping[str, str]], bool] = lambda _: False
    class_names: Mapping[str, str] = field(default_factory=dict)
    scene: str | None = None
    """If ids hold across cameras, what their identities are named after."""
    is_truth: bool = False
    has_header: bool = True
    """False if the names of the columns are not the user's."""


class _Sample(NamedTuple):
    """One recording's boxes, sorted by track and frame, and the spans that become items."""

    recording: Recording
    source: Source
    rows: Floats
    spans: Ints
    """(m, 2) first and last rows, in the order of their frames, so that each is decoded once."""
    by_class: bool
    """Whether each class has track ids of its own."""

    @property
    def lines(self) -> list[int]:
        """The box in the middle stands for a span, as those at a track's ends are often cut off."""
        lines: list[int] = self.rows[self.spans.sum(axis=1) // 2, _LINE].astype(int).tolist()
        return lines


class Tracks:
    def __init__(self, columns: Columns, options: ImportOptions, dialect: Dialect) -> None:
        self._columns, self._table = columns, columns.table
        self._options, self._dialect = options, dialect
        self._reader, self._selection = RowReader(columns, options), Selection(options)
        self._boxes = BoxReader(columns, options.box_format)
        self._ids: dict[str, float] = {}
        self._class_codes: dict[str, int] = {}
        self._skipped: list[Skipped] = []
        self._notes: list[str] = []
        self._ignored = 0

    def read(self) -> ParsedSource:
        columns, path = self._columns, self._table.path
        for needed, is_there in ("frame", "frame" in columns), ("x", self._boxes):
            if not is_there:
                question = f"No column of {path} is known to be the {needed} of a box"
                raise OptionNeeded(question, f"columns.{needed}", columns.headers)
        groups = self._numbers()
        lowest = min((int(rows[:, _FRAME].min()) for rows in groups.values()), default=1)
        samples = [
            self._sample(rows, self._recording(name, lowest, is_alone=len(groups) == 1))
            for name, rows in groups.items()
        ]
        items = packed(self._items(samples))
        if "track" not in columns:
            self._notes.append("No column is a track id, so each box is an item of its own.")
        if self._ignored:
            self._notes.append(f"Boxes marked 'ignore' or not pedestrians: {self._ignored:,}.")
        has_header = self._dialect.has_header
        notes = self._notes + self._selection.notes() + (columns.notes() if has_header else [])
        return ParsedSource(
            "mot",
            items,
            skipped=self._skipped,
            notes=notes,
            headers=columns.headers if has_header else (),
            columns=columns.header_of if has_header else {},
            classes=list(self._selection.classes),
            recordings=[sample.source for sample in samples],
        )

    def _numbers(self) -> dict[str, Floats]:
        """By the name of the video or camera, (n, 8): line, frame, track, edges and class."""
        groups: dict[str, array[float]] = defaultdict(lambda: array("d"))
        for row in self._columns.rows():
            try:
                fields = self._fields(row)
                numbers = self._parse(row, fields)
            except ValueError as error:
                if row.cells != self._columns.header.cells:  # Appending scripts repeat it.
                    self._skipped.append(Skipped(self._table.place(row), str(error)))
                continue
            if not self._options.classes and self._dialect.ignores(fields):
                self._ignored += 1
            elif self._selection.takes(fields):
                groups[fields.get("video") or fields.get("camera", "")].extend(numbers)
        return {name: np.array(values).reshape(-1, _WIDTH) for name, values in groups.items()}

    def _fields(self, row: Row) -> dict[str, str]:
        fields = self._reader.fields(row)
        if name := self._dialect.class_names.get(fields.get("class", "")):
            fields["class"] = name
        return fields

    def _parse(self, row: Row, fields: Mapping[str, str]) -> list[float]:
        frame = self._table.numerals.whole_number(fields.get("frame", ""))
        if not 0 <= frame < 2**31 - 1:
            raise ValueError(f"{frame} is not a frame number")
        if not (edges := self._boxes.edges(fields)):
            raise ValueError("the row has no box")
        if not are_fractions(edges):
            x, y, width, height = edges
            origin = self._dialect.origin
            edges = in_pixels((x - origin, y - origin, width, height), lambda: (0, 0))
        name = label(fields.get("class", "")) or ""
        kind = self._class_codes.setdefault(name, len(self._class_codes))
        return [row.line, frame, self._track_number(fields.get("track", "")), *edges, kind]

    def _track_number(self, text: str) -> float:
        if text not in self._ids:
            if not track_named(text):
                self._ids[text] = -1
            elif is_number(text):
                self._ids[text] = self._table.numerals.whole_number(text)
            else:
                self._ids[text] = _TEXT_IDS + 2 * len(self._ids)
        return self._ids[text]

    def _recording(self, name: str, lowest_frame: int, is_alone: bool) -> Recording:
        options, path = self._options, self._table.path
        first = self._dialect.first_frame if options.first_frame is None else options.first_frame
        frames = recording_among(path, name, options, is_alone) if name else options.frames
        recording = find_recording(
            path, frames, first, lowest_frame, named_by_frames=bool(name and frames)
        )
        self._notes.append(
            f"{recording.name}: boxes from {path.name}, frames from {recording.path.name}, "
            f"counted from {recording.first_frame}."
        )
        return recording

    def _sample(self, rows: Floats, recording: Recording) -> _Sample:
        source, per_track = recording.source(self._options), self._options.per_track
        if source.start_is_guess:
            self._notes.append(f"Its start, {source.start}, is guessed from its name.")
        by_class = _count_doubles(rows, _TRACK) > 0 == _count_doubles(rows, _TRACK, _CLASS)
        if by_class:
            self._notes.append("Each class has track ids of its own.")
        track = [_TRACK, _CLASS] if by_class else [_TRACK]
        rows = self._without_doubles(rows, track)
        rows = self._in_pixels(self._with_frames(rows, recording), recording)
        spans = _spans(rows[:, track], per_track)
        if len(spans) < len(rows):
            kept = f"{len(spans):,} of {len(rows):,} boxes"
            self._notes.append(f"Kept {kept}, up to {per_track} a track.")
        order = np.argsort(rows[spans.sum(axis=1) // 2, _FRAME], kind="stable")
        return _Sample(recording, source, rows, spans[order], by_class)

    def _items(self, samples: Sequence[_Sample]) -> Iterator[Item]:
        """Under a header a row may say more, so those that are kept are read again."""
        wanted = {line for sample in samples for line in sample.lines}
        rows = self._columns.rows() if self._dialect.has_header else ()
        cells = {row.line: msgspec.json.encode(row.cells) for row in rows if row.line in wanted}
        for sample in samples:
            for line, crop in zip(sample.lines, self._crops(sample), strict=True):
                try:
                    if line in cells:
                        crop = self._described(crop, Row(line, msgspec.json.decode(cells[line])))
                except (ValueError, OverflowError) as error:
                    self._skip(line, str(error))
                else:
                    yield crop

    def _crops(self, sample: _Sample) -> Iterator[Item]:
        recording, source, dialect = sample.recording, sample.source, self._dialect
        sequence, classes = _sequence_name(sample.rows, recording), list(self._class_codes)
        texts = {number: text for text, number in self._ids.items() if number >= _TEXT_IDS}
        for first, last in sample.spans:
            span, middle = sample.rows[first:last], (last - first) // 2
            _, frame, number, *box, kind = map(int, span[middle])
            played = recording.position(frame)
            boxes = np.column_stack([span[:, _FRAME] - recording.first_frame + 1, span[:, _BOX]])
            track = texts.get(number, str(number)) if number >= 0 else None
            if track and sample.by_class:
                track = f"{classes[kind]}-{track}"
            which = f"track-{track}" if track else "box-{}-{}-{}-{}".format(*box)
            identity = f"{dialect.scene} id {track}" if dialect.scene and track else None
            crop = Item(
                key=f"{self._options.camera or recording.name}/{which}/frame-{played}",
                path=recording.locate(frame),
                camera=source.camera,
                sequence=sequence,
                track=track,
                frame=played,
                box=Box(*box),
                identity=identity,
                truth=identity if dialect.is_truth else None,
                extra={"class": classes[kind]} if "class" in self._columns else {},
                source=source,
                tracker_boxes=boxes.astype("<i4").tobytes(),
            )
            yield recording.timed(crop, source.start, self._options.fps)

    def _described(self, crop: Item, row: Row) -> Item:
        """What the user gave for the recording counts before the row's own camera and time."""
        said = self._reader.item(row, self._fields(row), crop.key)
        is_default = crop.source and crop.camera == crop.source.name and not self._options.camera
        is_guess = crop.source and crop.source.start_is_guess
        timed = said if said.time and (not crop.time or is_guess) else crop
        return replace(
            crop,
            role=said.role,
            camera=said.camera if said.camera and is_default else crop.camera,
            time=timed.time,
            unix_time=timed.unix_time,
            identity=said.identity,
            truth=said.truth,
            extra=said.extra | crop.extra,
        )

    def _in_pixels(self, rows: Floats, recording: Recording) -> Floats:
        edges = rows[:, _BOX]
        in_fractions = np.flatnonzero((edges.max(axis=1) <= 1.5) & (edges.min(axis=1) >= -1))
        sound = np.ones(len(rows), bool)
        size = cache(lambda: size_of(recording.locate(int(rows[0, _FRAME]))))
        for at in in_fractions.tolist():
            try:
                edges[at] = in_pixels(tuple(edges[at].tolist()), size)
            except ValueError as error:
                sound[at] = False
                self._skip(int(rows[at, _LINE]), str(error))
        return rows[sound]

    def _without_doubles(self, rows: Floats, track: list[int]) -> Floats:
        """Sorted by track and frame. Of two boxes with one id in a frame, either may be wrong."""
        rows = rows[np.lexsort(rows[:, [_FRAME, *track]].T)]
        steps = np.diff(rows[:, [_FRAME, *track]], axis=0)
        same = (steps == 0).all(axis=1) & (rows[1:, _TRACK] >= 0)
        doubled = np.zeros(len(rows), bool)
        doubled[1:] |= same
        doubled[:-1] |= same
        texts = {number: text for text, number in self._ids.items()}
        for row in rows[doubled]:
            id_, frame = texts[row[_TRACK]], int(row[_FRAME])
            self._skip(int(row[_LINE]), f"track {id_} appears more than once in frame {frame}")
        return rows[~doubled]

    def _with_frames(self, rows: Floats, recording: Recording) -> Floats:
        frames = np.unique(rows[:, _FRAME]).astype(int).tolist()
        missing = [frame for frame in frames if recording.locate(frame) is None]
        lost = np.isin(rows[:, _FRAME], missing)
        if missing:
            several = f"{len(missing):,} frames from {missing[0]} on"
            which = several if missing[1:] else f"frame {missing[0]}"
            reason = f"no image for {which} (boxes left out: {lost.sum():,})"
            self._skipped.append(Skipped(str(recording.path), reason))
        return rows[~lost]

    def _skip(self, line: int, reason: str) -> None:
        self._skipped.append(Skipped(self._table.place(Row(line, [])), reason))


def _count_doubles(rows: Floats, *same: int) -> int:
    """How many tracked boxes repeat another's frame and these columns."""
    tracked = rows[rows[:, _TRACK] >= 0][:, [_FRAME, *same]]
    ordered = tracked[np.lexsort(tracked.T)]
    return int((np.diff(ordered, axis=0) == 0).all(axis=1).sum())


def _spans(tracks: Floats, per_track: int) -> Ints:
    """(m, 2) first and last rows: each track cut into equal spans. `tracks` is sorted, id first."""
    spans = [np.empty((0, 2), np.int64)]
    starts = np.flatnonzero(np.diff(tracks, axis=0, prepend=np.nan).any(axis=1))
    for start, length in zip(starts, np.diff(starts, append=len(tracks)), strict=True):
        count = length if tracks[start, 0] < 0 else min(per_track, length)  # Detections have none.
        edges = start + np.arange(count + 1) * length // count
        spans.append(np.column_stack([edges[:-1], edges[1:]]))
    return np.concatenate(spans)


def _sequence_name(rows: Floats, recording: Recording) -> str:
    """Names repeat and every tracker run counts from 1, so the content keeps their tracks apart."""
    boxes = rows[:, _FRAME:_CLASS].astype("<i8").tobytes()
    return f"{recording.name}-{xxhash.xxh32_hexdigest(boxes + recording.opening_bytes())}"
