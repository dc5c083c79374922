"""What training learned from the confirmed identities, as it is stored."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from reid_desktop.domain.arrays import Arrays
from reid_desktop.domain.ensemble import EVIDENCE, METHODS, EvidenceKind, MatchingMethod
from reid_desktop.learning.evaluation import Accuracy
from reid_desktop.learning.space.working_space import WorkingSpace
from reid_desktop.storage.array_file import checksum, from_json_array, within
from reid_desktop.storage.record import Record


@dataclass(frozen=True)
class TrainingReport:
    time: datetime
    identities: int
    """How many confirmed identities it was trained on."""
    held_out: dict[MatchingMethod, Accuracy]
    evidence: dict[EvidenceKind, Accuracy]
    """The ranker on the same identities, with each kind of evidence and all those before it."""
    adopted: MatchingMethod = "full"
    """What ranks. The other methods are there to compare it with."""

    def __str__(self) -> str:
        def line(name: str, accuracy: Accuracy, remark: str = "") -> str:
            return f"{name:<20}{accuracy.rank1:>8.1%}{accuracy.map_plain:>8.1%}{remark}"

        return "\n".join(
            [
                f"Trained on {self.identities:,} confirmed identities. On those held out:",
                f"{'Rank-1':>28}{'mAP':>8}",
                *(
                    line(METHODS[method], accuracy, "  adopted" * (method == self.adopted))
                    for method, accuracy in self.held_out.items()
                ),
                *(
                    line(f"  {'+ ' * bool(place)}{EVIDENCE[kind]}", accuracy)
                    for place, (kind, accuracy) in enumerate(self.evidence.items())
                ),
            ]
        )


@dataclass(frozen=True)
class Ensemble:
    """It carries its own wide space, so it outlives a refit and can serve another session."""

    arrays: Arrays

    @classmethod
    def of(cls, record: Record) -> "Ensemble | None":
        """The session's own, or else that of the model from which it was started."""
        arrays = record.ensemble or within("ensemble", record.model)
        return cls(arrays) if arrays else None

    @cached_property
    def report(self) -> TrainingReport:
        return from_json_array(self.arrays["report"], TrainingReport)

    @property
    def wide(self) -> WorkingSpace:
        """Its weights end in the discriminant of the confirmed identities."""
        return WorkingSpace.from_arrays(within("wide", self.arrays))

    @cached_property
    def fingerprint(self) -> int:
        return checksum(self.wide.weights)
