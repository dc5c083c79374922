"""An animal's sightings as a biologist counts them: by encounter, and by side."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from reid_desktop.exporters.findings import Findings, Sighting

Encounter = Sequence[Sighting]


def encounters_of(findings: Findings, name: str) -> list[Encounter]:
    """In time order. Photos that are in none make one for each camera and day."""
    found: defaultdict[Hashable, list[Sighting]] = defaultdict(list)
    identities = findings.ledger.identities
    for sighting in findings.sightings_of(name):
        row, item = sighting.row, sighting.item
        day = item.camera, item.time and item.time.date()
        if sighting.outcome != "junk":
            found[int(identities.tracks[row]) if identities.in_encounter[row] else day].append(
                sighting
            )
    return list(found.values())


def known_sides(encounters: Sequence[Encounter]) -> str:
    sides = {sighting.item.side for photos in encounters for sighting in photos} - {None}
    return "both" if len(sides) > 1 else f"{sides.pop()} only" if sides else "unknown"
