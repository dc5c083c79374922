"""Rewording the labels that items share, alike everywhere, so that no group falls apart."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from reid_desktop.domain.actions import Correction
from reid_desktop.domain.corrections import rewritten
from reid_desktop.domain.items import Item, Source
from reid_desktop.domain.log import Event, Setting, Step

Rewording = Callable[[str], str]
"""It is given a label, or a text that may hold some."""

LABELS = ("camera", "sequence", "encounter", "truth")


def relabelled_item(item: Item, reword: Rewording) -> Item:
    labels = {field: reword(text) for field in LABELS if (text := getattr(item, field))}
    return replace(item, **labels, source=item.source and relabelled_source(item.source, reword))


def relabelled_source(source: Source, reword: Rewording) -> Source:
    return replace(source, name=reword(source.name), camera=source.camera and reword(source.camera))


def relabelled_events(events: Iterable[Event], reword: Rewording) -> Iterator[Event]:
    def correction(action: Correction) -> Correction:
        is_label = action.field in LABELS and action.value
        return replace(action, value=reword(str(action.value))) if is_label else action

    for event in rewritten(events, correction):
        match event:
            case Step() if any(entry.filters for entry in event.entries):
                entries = (replace(entry, filters=reword(entry.filters)) for entry in event.entries)
                yield replace(event, entries=tuple(entries))
            case Setting(name="clock_offsets"):
                yield replace(event, value={reword(name): s for name, s in event.value.items()})
            case _:
                yield event
