"""Keeping locations, camera metadata and this computer's paths out of an export."""

import hashlib
import posixpath
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec
import xxhash
from msgspec.structs import replace

from reid_desktop.domain.actions import Correct, Correction
from reid_desktop.domain.corrections import EXTRA, rewritten
from reid_desktop.domain.items import Item
from reid_desktop.domain.log import Event, Setting
from reid_desktop.domain.wording import counted
from reid_desktop.exporters import sensitive
from reid_desktop.exporters.metadata import without_metadata
from reid_desktop.storage.catalogue import Catalogue

_SHALLOWEST_ROOT = 3
"""In slashes. What lies directly below /home or C:/Users names a person."""


class Redaction:
    """One export's view of the items, which keeps count of what it leaves out."""

    def __init__(
        self, catalogue: Catalogue, *, keep_metadata: bool = False, keep_paths: bool = False
    ) -> None:
        self.keep_metadata, self.keep_paths = keep_metadata, keep_paths
        self.catalogue = catalogue
        self._starts = list(accumulate((shard.size for shard in catalogue.shards), initial=0))
        self._common_folders: dict[int, str] = {}
        self._columns: dict[str, None] = {}
        self._images = 0
        self._places: dict[str, str] = {}
        self._cut_paths = self._cut_keys = self._cut_coordinates = False

    def item(self, row: int) -> Item:
        """For people to read. Its path starts below the folder that was imported."""
        item = self.catalogue.item(row)
        return self._redacted(item, self._split_path(row, item)[1])

    def stored_item(self, row: int) -> Item:
        """As imported, for a session file. A label stands for the folder, which `relink` finds."""
        item = self.catalogue.item_as_imported(row)
        if item.pasted and (bare := self.image(item.pasted)) != item.pasted:
            item = replace(item, pasted=bare, sha256=hashlib.sha256(bare).hexdigest())
        root, rest = self._split_path(row, self.catalogue.item(row))
        return self._redacted(item, _labelled(root, rest) if root else "")

    def key(self, key: str) -> str:
        """A key that is an absolute path loses its folders, and stays unique."""
        if self.keep_paths or not sensitive.is_absolute(key):
            return key
        self._cut_keys = True
        folder, _, name = _slashed(key).rpartition("/")
        return _labelled(folder, name)

    def label(self, label: str) -> str:
        """Such as a camera's name. Labels that differ still do afterwards."""
        if not self.keep_metadata:
            places = self._places
            label = sensitive.without_coordinates(
                label, lambda place: places.setdefault(place, f"place {len(places) + 1}")
            )
        return self.key(label) if sensitive.is_absolute(label) else self.text(label)

    def text(self, text: str) -> str:
        if not self.keep_paths and (short := sensitive.without_folders(text)) != text:
            text, self._cut_paths = short, True
        if not self.keep_metadata and (vague := sensitive.without_coordinates(text)) != text:
            text, self._cut_coordinates = vague, True
        return text

    def image(self, data: bytes) -> bytes:
        """Of a whole JPEG or PNG file."""
        if self.keep_metadata:
            return data
        bare = without_metadata(data)
        self._images += bare != data
        return bare

    def events(self, events: list[Event]) -> Iterator[Event]:
        for event in rewritten(events, self._correction):
            if self.keep_paths or not (isinstance(event, Setting) and event.name == "moves"):
                plain = msgspec.to_builtins(
                    event, builtin_types=[bytes]
                )  # Base64 can look like a path.
                redacted = self._values(plain)
                yield event if redacted == plain else msgspec.convert(redacted, type(event))

    def notes(self) -> tuple[str, ...]:
        """What was left out so far, and the option that keeps it."""
        metadata: dict[str, object] = {
            f"the GPS and camera metadata of {counted(self._images, 'image')}": self._images,
            f"locations or camera data in the columns {', '.join(self._columns)}": self._columns,
            "coordinates in notes and other text": self._cut_coordinates,
            "coordinates in the names of cameras or encounters": self._places,
        }
        paths: dict[str, object] = {
            "the folders on this computer that hold the originals": self._cut_paths,
            "the folders in keys or labels that are paths": self._cut_keys,
        }
        return tuple(
            f"Left out, unless you choose to keep {option}: {'; '.join(parts)}."
            for option, kinds in (("metadata", metadata), ("paths", paths))
            if (parts := [what for what, happened in kinds.items() if happened])
        )

    def _redacted(self, item: Item, path: str) -> Item:
        path_now = Path(path) if path else item.path
        source = item.source and (item.source if self.keep_paths else replace(item.source, path=""))
        key, sequence = self.key(item.key), item.sequence and self.label(item.sequence)
        extra = self._extra(item.extra)
        return replace(item, key=key, path=path_now, sequence=sequence, extra=extra, source=source)

    def _extra(self, extra: Mapping[str, str]) -> dict[str, str]:
        kept = {}
        for name, cell in extra.items():
            is_sensitive = sensitive.is_sensitive_column(name) or sensitive.is_coordinate(cell)
            if is_sensitive and not self.keep_metadata:
                self._columns[name] = None
            else:
                kept[name] = self.text(cell)
        return kept

    def _correction(self, action: Correction) -> Correction:
        if isinstance(action, Correct) and action.field.startswith(EXTRA):
            is_kept = self._extra({action.field.removeprefix(EXTRA): action.value or ""})
            return action if is_kept else replace(action, value=None)
        return action

    def _values(self, value: Any) -> Any:
        """Every text within an event."""
        if isinstance(value, dict):
            return {name: self._values(inner) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._values, value))
        return self.text(value) if isinstance(value, str) else value

    def _split_path(self, row: int, item: Item) -> tuple[str, str]:
        """The folder to hide and the rest. Both are empty if there is nothing to hide."""
        if self.keep_paths or not sensitive.is_absolute(path := _slashed(str(item.path))):
            return "", ""
        self._cut_paths = True
        told = _slashed(item.key).rpartition("@")[0] if item.box else _slashed(item.key)
        if path.endswith(f"/{told}"):
            return path.removesuffix(told), told
        root = self._common_folder(row) or path[: path.rindex("/") + 1]
        return root, path.removeprefix(root)

    def _common_folder(self, row: int) -> str:
        """Of the originals that were imported with this one; empty if it would tell too much."""
        shard = bisect_right(self._starts, row) - 1
        if shard not in self._common_folders:
            items = map(self.catalogue.item, range(*self._starts[shard : shard + 2]))
            prefix = posixpath.commonprefix([_slashed(str(i.path)) for i in items if i.path])
            folder = prefix[: prefix.rfind("/") + 1]
            self._common_folders[shard] = folder * (folder.count("/") > _SHALLOWEST_ROOT)
        return self._common_folders[shard]


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _labelled(folder: str, rest: str) -> str:
    """The label is the same in every export, so that merged sessions never confuse two folders."""
    return f"folder-{xxhash.xxh32_hexdigest(folder.encode(errors='surrogatepass'))}/{rest}"
