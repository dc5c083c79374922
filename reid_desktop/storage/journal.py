"""The events since session.h5 was written: one line each, `checksum number json`."""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from reid_desktop.domain.errors import DamagedFile, file_errors
from reid_desktop.domain.log import Event
from reid_desktop.storage.atomic import sync_folder

_DECODER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)
_EVENT_START = re.compile(rb"[0-9a-f]{8} \d+ ")


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.was_torn = False
        """Whether it ended in a write that was cut short, which is dropped."""
        self._length = 0
        self._descriptor: int | None = None
        self._records: list[tuple[int, Event]] = []
        with file_errors("read", path), suppress(FileNotFoundError):
            self._parse(path.read_bytes())

    @property
    def is_empty(self) -> bool:
        return not self._length

    def events_after(self, folded: int) -> list[Event]:
        """What the journal held when opened, less the events that are folded in already."""
        records = [record for record in self._records if record[0] > folded]
        if [number for number, _ in records] != list(range(folded + 1, folded + 1 + len(records))):
            raise DamagedFile(self._path, f"it does not carry on from event {folded}")
        return [event for _, event in records]

    def open_for_writing(self) -> None:
        with file_errors("write", self._path):
            flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
            self._descriptor = os.open(self._path, flags, 0o666)
            os.ftruncate(self._descriptor, self._length)
            sync_folder(self._path.parent)

    def append(self, number: int, event: Event) -> None:
        """On disk when this returns. If it raises, the journal is as it was."""
        assert self._descriptor is not None
        body = b"%d %b" % (number, msgspec.json.encode(event))
        line = rest = b"%08x %b\n" % (zlib.crc32(body), body)
        with file_errors("save to", self._path):
            try:
                os.lseek(self._descriptor, self._length, os.SEEK_SET)
                while rest:
                    rest = rest[os.write(self._descriptor, rest) :]
                os.fsync(self._descriptor)
            except BaseException:
                os.ftruncate(self._descriptor, self._length)
                raise
        self._length += len(line)

    def clear(self) -> None:
        assert self._descriptor is not None
        with file_errors("write", self._path):
            os.ftruncate(self._descriptor, 0)
            self._length, self._records = 0, []
            os.fsync(self._descriptor)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _parse(self, content: bytes) -> None:
        lines = content.split(b"\n")[:-1]
        # Each event is synced before the next is written, so a crash can tear only one.
        torn = 0
        while lines and not _is_intact(lines[-1]):
            torn += bool(_EVENT_START.match(lines[-1]))
            if torn > 1:
                break
            lines.pop()
        for place, line in enumerate(lines, start=1):
            if not _is_intact(line):
                raise DamagedFile(self._path, f"line {place} does not match its checksum")
            number, _, json = line[9:].partition(b" ")
            try:
                self._records.append((int(number), _DECODER.decode(json)))
            except ValueError as error:
                raise DamagedFile(self._path, f"line {place} is not an event") from error
            self._length += len(line) + 1
        self.was_torn = self._length < len(content)


def _is_intact(line: bytes) -> bool:
    return line[:9] == b"%08x " % zlib.crc32(line[9:])
