"""The list of probes, the current one, and which comes next."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from reid_desktop.domain.actions import Name, Number
from reid_desktop.domain.arrays import Ints, Mask
from reid_desktop.domain.names import folded
from reid_desktop.storage.catalogue import Catalogue
from reid_desktop.workflow.session import Session
from reid_desktop.workflow.summary import probe_rows
from reid_desktop.workflow.workspace import View

_folded_keys: WeakKeyDictionary[Catalogue, list[str]] = WeakKeyDictionary()
"""Decoding every key takes far longer than searching them, and the filter runs as one types."""


class ProbeFilter(NamedTuple):
    text: str = ""
    """Part of a probe's key, track or camera, or of its identity's name."""
    open_only: bool = False


class ProbeListing(NamedTuple):
    catalogue: Catalogue
    rows: Ints
    states: Ints
    """Of these rows, as places in `STATES`."""


def list_probes(session: Session, wanted: ProbeFilter) -> ProbeListing:
    """The current probe stays among the open ones for as long as it is looked at."""
    view = session.workspace
    rows = _in_order(view, wanted.text)
    states = view.ledger.states(rows)
    if wanted.open_only and (current := current_probe(session)):
        kept = (states == 0) | (rows == view.catalogue.row(current))
        rows, states = rows[kept], states[kept]
    return ProbeListing(view.catalogue, rows, states)


def identity_names(view: View, keys: Iterable[str]) -> dict[str, str]:
    """By key, for the items that have a name other than their track's."""
    catalogue, names = view.catalogue, {}
    for key in keys:
        if (row := catalogue.find(key)) is not None and (name := view.ledger.names.of(row)):
            track = catalogue.tracks.codes[row]
            if track < 0 or name != catalogue.tracks.names[track]:
                names[key] = name
    return names


def current_probe(session: Session) -> str | None:
    view = session.workspace
    return session.current_probe or next(iter(view.catalogue.keys(_in_order(view)[:1])), None)


def current_identity(session: Session) -> str | None:
    """An item of the identity that is being worked on: the probe's, or else the last decided."""
    keys = current_probe(session), *(decision.probe for decision in session.history(1))
    return next((key for key in keys if key and session.name_of(key)), None)


def move_to(session: Session, probe: str) -> str | None:
    """Make this the current probe. Returns the one that was left, if any."""
    left, session.current_probe = current_probe(session), probe
    return None if left == probe else left


def move_on(session: Session, after: str, text: str = "") -> str | None:
    """Move to the next open probe that has the text, if any. Returns the one that was left.

    The search wraps round, so probes that were skipped come up again. Whoever looks for one
    person is not led on into the gallery's own items.
    """
    view = session.workspace
    row, rows = view.catalogue.row(after), _in_order(view, text)
    rows = rows[view.ledger.states(rows) == 0]
    rows = rows[~np.isin(rows, view.ledger.identities.members(row))]
    in_gallery = view.catalogue.in_gallery[rows]
    if not view.catalogue.in_gallery[row] or not in_gallery.any():
        rows = rows[~in_gallery]
    else:
        rows = rows[in_gallery]
    if not len(rows):
        return None
    return move_to(session, view.catalogue.key(rows[np.searchsorted(rows, row) % len(rows)]))


def _in_order(view: View, text: str = "") -> Ints:
    """Those that are only probes come first: somebody brought them to be searched for."""
    rows = probe_rows(view)
    if wanted := folded(text):
        rows = rows[_mentions(view, wanted)[rows]]
    in_gallery = view.catalogue.in_gallery[rows]
    return np.concatenate([rows[~in_gallery], rows[in_gallery]])


def _mentions(view: View, wanted: str) -> Mask:
    catalogue, probes = view.catalogue, np.flatnonzero(view.catalogue.is_probe)
    if catalogue not in _folded_keys:
        _folded_keys[catalogue] = list(map(folded, catalogue.keys(probes)))
    found = np.zeros(len(catalogue), dtype=bool)
    found[probes] = [wanted in key for key in _folded_keys[catalogue]]

    def among(codes: Ints, names: Sequence[str]) -> Mask:
        matches: Mask = np.array([*(wanted in folded(name) for name in names), False])[codes]
        return matches

    # By the labels themselves, retired ones too: naming every identity would take far longer.
    identities, labels = view.ledger.identities, view.ledger.names.held.values()
    named = among(identities.imported, catalogue.imported_names.names)
    for held in labels:
        named[held.row] |= isinstance(held.label, Name | Number) and wanted in folded(held.text)
    found |= np.isin(identities.labels, identities.labels[named])
    return found | among(*catalogue.tracks) | among(*catalogue.cameras)
