"""What to simulate. Free of heavy imports, since the command's help shows the defaults."""

from dataclasses import dataclass
from typing import Literal

from reid_desktop.domain.errors import ReidError

Protocol = Literal["single-shot", "multi-shot", "cross-camera", "open-world", "pool"]

METHODS = {
    "l2": "Plain L2",
    "rocchio": "Rocchio",
    "hvil": "HVIL on plain features",
    "learning-off": "ReID Desktop, learning off",
    "product": "ReID Desktop",
}


@dataclass(frozen=True)
class Plan:
    """The defaults are the paper's. Smaller sessions give what they have."""

    protocol: Protocol = "single-shot"
    methods: tuple[str, ...] = tuple(METHODS)
    splits: int = 10
    seed: int = 0
    people: int | None = None
    """In the gallery. None: two thirds of those who can be matched, up to 1,000."""
    probes: int = 300
    pages: int = 3
    page_size: int = 50
    wrong_matches: float = 0.0
    """The share of probes that the operator matches to someone else."""
    no_match: float = 0.0
    """The share of probes whose person is not in the gallery."""
    overlooks: float = 0.0
    """The share of the matches on a page that the operator passes over."""
    stops_on_advice: bool = False
    """Whether the operator leaves a probe once the product says that it is probably done."""
    times: bool = True
    """Whether the product is given the items' times, if they have any."""
    missed_toggles: float = 0.0
    """In a pool, the share of the wrongly ticked or unticked tiles that the operator leaves."""

    def __post_init__(self) -> None:
        shares = self.wrong_matches, self.no_match, self.overlooks, self.missed_toggles
        if not all(0 <= share <= 1 for share in shares):
            raise ReidError("A share of the simulated mistakes or absences must be from 0 to 1.")

    @property
    def wants_every_sighting(self) -> bool:
        """Otherwise a person has one image in the gallery, and a match ends the probe."""
        return self.protocol in ("multi-shot", "cross-camera")
