"""A session's whole history, as lines of `checksum number json`, where the number counts events."""

import os
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import msgspec
import xxhash

from reid_desktop.domain.errors import DamagedFile, ReidError, file_errors
from reid_desktop.domain.log import Event, FeedbackLog, Setting
from reid_desktop.storage.atomic import patiently, replacing, sync_file
from reid_desktop.storage.folder import Watched
from reid_desktop.storage.history import DerivedFile, GalleryFile, History, Line, Start

_DECODER: msgspec.json.Decoder[Line] = msgspec.json.Decoder(Line)
_LINE_START = re.compile(rb"[0-9a-f]{8} \d+ ")


@dataclass
class FoundJournal:
    """What could be read of a journal. One that is missing reads as empty."""

    digest: int
    start: Start | None = None
    files: list[GalleryFile | DerivedFile] = field(default_factory=list)
    events: dict[int, Event] = field(default_factory=dict)
    """By their numbers, from 1."""
    last: Line | None = None
    damaged: list[int] = field(default_factory=list)
    """The places, from 1, of the lines that fail their checksums."""
    ends_damaged: bool = False
    """Whether more is wrong with its end than a crash explains."""
    was_torn: bool = False
    """Whether it ends in one write that was cut short."""
    may_hide_events: bool = False
    """Whether that end has a line break, so that it may be whole lines that were damaged later."""

    @classmethod
    def read(cls, path: Path) -> Self:
        content = b""
        with file_errors("read", path), suppress(FileNotFoundError):
            content = path.read_bytes()
        found = cls(xxhash.xxh3_64_intdigest(content))
        *lines, rest = content.replace(b"\r\n", b"\n").split(b"\n")  # Git converts line ends.
        tail = [rest]
        while lines and not _is_intact(lines[-1]):
            tail.append(lines.pop())
        for place, line in enumerate(lines, start=1):
            if not _is_intact(line):
                found.damaged.append(place)
                continue
            number, _, json = line[9:].partition(b" ")
            try:
                found._add(int(number), _DECODER.decode(json))
            except ValueError as error:
                raise DamagedFile(path, f"line {place} is not an event") from error
        # Each line is synced before the next is written, so a crash can tear only one.
        found.ends_damaged = sum(bool(_LINE_START.match(line)) for line in tail) > 1
        found.was_torn = tail != [b""] and not found.ends_damaged
        found.may_hide_events = len(tail) > 1
        if found.ends_damaged:
            found.damaged.append(len(lines) + 1)
        return found

    def history(self, start: Start, known: list[Event]) -> History:
        """Up to the first event that is neither here nor, in place of a damaged line, `known`."""
        history = History(start)
        for line in self.files:
            history.add(line)
        for number in range(1, max(self.events, default=0) + 1):
            if number not in self.events and number > len(known):
                break
            history.add(self.events[number] if number in self.events else known[number - 1])
        return history

    def steps_after(self, gap: int) -> list[Event]:
        """The steps beyond a gap that are still in force. An undo is not followed across a gap."""
        steps: list[Event] = []
        run = FeedbackLog()
        for number in sorted(number for number in self.events if number > gap):
            if number - 1 not in self.events:
                steps, run = [*steps, *run.done], FeedbackLog()
            with suppress(IndexError):
                run.append(self.events[number])
        return [*steps, *run.done]

    def settings_after(self, gap: int) -> list[Event]:
        later = (event for number, event in self.events.items() if number > gap)
        return [event for event in later if isinstance(event, Setting)]

    def _add(self, number: int, line: Line) -> None:
        self.last = line
        if isinstance(line, Start):
            self.start = line
        elif isinstance(line, GalleryFile | DerivedFile):
            self.files.append(line)
        else:
            self.events[number] = line


class Replaced(ReidError):
    """The journal on disk is not the one that was written."""


class Journal:
    """Writes it. No descriptor stays open, which would follow a file that was replaced."""

    def __init__(self, path: Path, history: History) -> None:
        """Carries on a file that holds exactly this history."""
        self._path, self.history = path, history
        self._file = Watched(path)
        self._last_line = b""

    @classmethod
    def write(cls, path: Path, history: History) -> Self:
        with replacing(path, make_folders=False) as draft, draft.open("wb") as file:
            number = 0
            for line in history.lines():
                number += isinstance(line, Event)
                file.write(_encoded(number, line))
        return cls(path, history)

    def is_as_written(self) -> bool:
        return self._file.is_unchanged()

    def append(self, line: Line, then: Callable[[], None] = lambda: None) -> None:
        """On disk when this returns. If it or `then` raises, the journal is as it was."""
        encoded = rest = _encoded(len(self.history.events) + isinstance(line, Event), line)
        with file_errors("save to", self._path):
            descriptor = self._open()
            length = os.lseek(descriptor, 0, os.SEEK_END)
            try:
                while rest:
                    rest = rest[os.write(descriptor, rest) :]
                sync_file(descriptor)
                then()
            except BaseException:
                os.ftruncate(descriptor, length)
                raise
            finally:
                os.close(descriptor)
        self.history.add(line)
        self._file, self._last_line = Watched(self._path), encoded

    def _open(self) -> int:
        if self.is_as_written():
            descriptor = patiently(os.open, self._path, os.O_RDWR | getattr(os, "O_BINARY", 0))
            # A copy of the same size may arrive within one tick of the file system's clock.
            with suppress(OSError):
                os.lseek(descriptor, -len(self._last_line), os.SEEK_END)
                if os.read(descriptor, len(self._last_line)) == self._last_line:
                    return descriptor
            os.close(descriptor)
        raise Replaced(f"{self._path} keeps being replaced by another program; try again.")


def _encoded(number: int, line: Line) -> bytes:
    try:
        body = b"%d %b" % (number, msgspec.json.encode(line))
    except UnicodeEncodeError as error:
        raise ReidError(f"{error.object!r} is not valid Unicode text.") from error
    return b"%08x %b\n" % (zlib.crc32(body), body)


def _is_intact(line: bytes) -> bool:
    return len(line) > 9 and line[:9] == b"%08x " % zlib.crc32(line[9:])
