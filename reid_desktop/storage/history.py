"""What binds a session's files together. The journal and session.h5 each hold a copy of it."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Self

from msgspec import Struct

from reid_desktop.domain.log import Event


class _Line(Struct, frozen=True, tag=str.lower, omit_defaults=True):
    pass


class Start(_Line, frozen=True):
    """The beginning of a history: the session's creation, or a rewriting of its log."""

    lineage: tuple[str, ...]
    """The ids of the session's earlier histories, and last that of this one."""
    epoch: int = 0
    erased: tuple[int, ...] = ()
    retired: dict[str, int | None] = {}
    """The files that earlier histories left, with their digests. None stands for any content."""

    @property
    def id(self) -> str:
        return self.lineage[-1]

    def follows(self, other: "Start") -> bool:
        return other.id in self.lineage[:-1]


class GalleryFile(_Line, frozen=True):
    """Logged before the file takes its name, so that no kill leaves one unaccounted for."""

    file: str
    digest: int


class DerivedFile(_Line, frozen=True):
    """The file that holds a derived part from now on, or None if the part was dropped."""

    part: str
    serial: int
    file: str | None = None
    digest: int = 0


Line = Start | GalleryFile | DerivedFile | Event


@dataclass
class History:
    start: Start
    gallery: dict[str, int] = field(default_factory=dict)
    """Digests by file name. Those of the next epoch belong to an erasure that did not finish."""
    derived: dict[str, DerivedFile] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)

    @classmethod
    def new(cls) -> Self:
        return cls(Start((new_id(),)))

    def add(self, line: Line) -> None:
        match line:
            case Start():
                self.start = line
            case GalleryFile():
                self.gallery[line.file] = line.digest
            case DerivedFile():
                if line.serial > self.serial_of(line.part):
                    self.derived[line.part] = line
            case _:
                self.events.append(line)

    def lines(self) -> Iterator[Line]:
        yield self.start
        yield from (GalleryFile(file, digest) for file, digest in self.gallery.items())
        yield from self.derived.values()
        yield from self.events

    def serial_of(self, part: str) -> int:
        return self.derived[part].serial if part in self.derived else 0

    def shard_files(self) -> dict[str, int]:
        """The gallery files that hold the items, in the order of their rows."""
        prefix = f"gallery/{self.start.epoch}-"
        return {
            name: self.gallery[name] for name in sorted(self.gallery) if name.startswith(prefix)
        }

    def derived_files(self) -> dict[str, int]:
        return {line.file: line.digest for line in self.derived.values() if line.file}

    def agrees_with(self, other: "History") -> bool:
        """Whether the two differ only in how far they go."""
        ours, theirs = self.shard_files().items(), other.shard_files().items()
        pairs = (*zip(ours, theirs, strict=False), *zip(self.events, other.events, strict=False))
        return self.start.id == other.start.id and all(one == another for one, another in pairs)

    def covers(self, other: "History") -> bool:
        """Whether the other has no item and no event that this one lacks."""
        return (
            self.agrees_with(other)
            and len(other.events) <= len(self.events)
            and len(other.shard_files()) <= len(self.shard_files())
        )

    def shards_shared_with(self, other: "History") -> int:
        pairs = zip(self.shard_files().items(), other.shard_files().items(), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def joined_with(self, other: "History") -> "History":
        """All that either holds, of two that agree."""
        events = max(self.events, other.events, key=len)
        joined = History(self.start, self.gallery | other.gallery, {**self.derived}, [*events])
        for line in other.derived.values():
            joined.add(line)
        return joined


def new_id() -> str:
    return secrets.token_hex(6)


def shard_file(epoch: int, place: int) -> str:
    return f"gallery/{epoch}-{place:06d}.h5"
