"""Imported names that are probably not what the user meant."""

from collections.abc import Iterator

import numpy as np

from reid_desktop.domain.names import folded
from reid_desktop.storage.catalogue import Catalogue


def doubts_about_names(catalogue: Catalogue, added: int) -> Iterator[str]:
    """A note on the first case of each kind among the last `added` items."""
    codes, names = catalogue.imported_names
    tracks, track_names = catalogue.tracks
    named = np.flatnonzero(codes >= 0)
    new = named[named >= len(catalogue) - added]

    first_spelling = {folded(name): name for name in reversed(names)}
    for name in (names[code] for code in np.unique(codes[new])):
        if (other := first_spelling[folded(name)]) != name:
            yield f"{other!r} and {name!r} are two identities; merge them if they are one."
            break

    first_name = np.full(len(track_names), len(names))
    tracked = named[tracks[named] >= 0]
    np.minimum.at(first_name, tracks[tracked], codes[tracked])
    new = new[tracks[new] >= 0]
    for row in new[codes[new] != first_name[tracks[new]]][:1]:
        yield (
            f"{names[first_name[tracks[row]]]!r} and {names[codes[row]]!r} are one identity, "
            f"since both are in {track_names[tracks[row]]}; split them if they are two."
        )
