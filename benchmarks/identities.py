"""What many identities and verdicts cost."""

import io
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import click
import numpy as np
from PIL import Image

from reid_desktop import Session
from reid_desktop.domain.items import Batch, FeatureKind, Item

SIGHTINGS = 6
CLICKS = 200


@click.group(help=__doc__)
def main() -> None:
    pass


def synthetic_crowd(people: int, width: int) -> Batch:
    """Rows 6p to 6p + 5 show person p on six cameras. All share one thumbnail."""
    rng, size = np.random.default_rng(0), people * SIGHTINGS
    looks = rng.standard_normal((people, width), np.float32).repeat(SIGHTINGS, axis=0)
    looks[:, width // 2 :] = 0
    features = looks + rng.standard_normal((size, width), np.float32) * 0.8
    jpeg = io.BytesIO()
    Image.effect_noise((16, 32), 60).resize((64, 128)).convert("RGB").save(jpeg, "JPEG")
    items = [Item(str(row), camera=str(row % SIGHTINGS)) for row in range(size)]
    kind = FeatureKind("synthetic", (width,))
    return Batch(kind, items, range(1, size + 1), features, [jpeg.getvalue()] * size)


def prepare(folder: Path, identities: int, width: int) -> None:
    """The same items twice: fresh, and after ten simulated verdicts for each identity."""
    with Session.in_memory(synthetic_crowd(identities + CLICKS, width)) as session:
        session.export(folder / "fresh.h5", overwrite=True)
        for first in range(0, identities * SIGHTINGS, SIGHTINGS):
            own = [str(first + n) for n in range(1, SIGHTINGS)]
            others = [
                str((first + n * SIGHTINGS + 1) % (identities * SIGHTINGS)) for n in range(1, 6)
            ]
            session.judge(str(first), others, "strong-negative")
            session.judge(str(first), own, "match")
        session.export(folder / "busy.h5")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def click_and_undo(session: Session, probe: int) -> tuple[float, float]:
    """Each with the ranking that follows it."""
    key, match = str(probe), str(probe + 1)
    session.rank(key)
    clicked = seconds(lambda: (session.judge(key, match, "match"), session.rank(key)))
    return clicked, seconds(lambda: (session.undo(), session.rank(key)))


def time_the_tab(session: Session) -> dict[str, float]:
    """Closes the session."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from reid_desktop.gui import theme
    from reid_desktop.gui.identities.panel import IdentitiesPanel
    from reid_desktop.gui.session.bridge import Bridge

    app = QApplication([])
    theme.install(app)
    bridge = Bridge(session)
    tab = IdentitiesPanel(bridge)
    tab.resize(1366, 700)

    def until_shown(act: Callable[..., object], *arguments: object) -> float:
        start = time.perf_counter()
        act(*arguments)
        app.processEvents()
        while not bridge.idle:
            time.sleep(0.0005)
            app.processEvents()
        return time.perf_counter() - start

    def frame(position: int) -> float:
        start = time.perf_counter()
        listed.verticalScrollBar().setValue(position)
        listed.viewport().repaint()
        app.processEvents()
        return time.perf_counter() - start

    listed = tab.identity_list.list
    found = {"Tab: open": until_shown(tab.show)}
    frames = list(map(frame, np.linspace(0, listed.verticalScrollBar().maximum(), 500, dtype=int)))
    found |= {
        "Tab: a scrolled frame, median": median(frames),
        "Tab: a scrolled frame, 99th percentile": np.percentile(frames, 99),
        "Tab: show another identity": median(until_shown(listed.go_to, n) for n in range(1, 30)),
        "Tab: rename": until_shown(bridge.call, lambda session: session.rename("0", "Renamed")),
        "Tab: whole history": until_shown(tab.history.scope.setCurrentIndex, 1),
        "Tab: find a name": until_shown(tab.identity_list.search.setText, "77"),
    }
    bridge.close()
    return found


@main.command()
@click.option("--identities", default=10_000, show_default=True, help="Ten verdicts each.")
@click.option("--width", default=128, show_default=True)
@click.option("--cache", type=Path, help="A folder in which to keep the prepared sessions.")
def speed(identities: int, width: int, cache: Path | None) -> None:
    """A click and an undo beside a fresh session's, then the tab and the exports."""
    with tempfile.TemporaryDirectory(dir=".") as name:
        folder = Path(name)
        prepared = (cache or folder) / f"{identities}x{width}"
        if not (prepared / "busy.h5").exists():
            prepare(prepared, identities, width)
        with Session.create(folder / "fresh") as fresh, Session.create(folder / "busy") as busy:
            fresh.add(prepared / "fresh.h5")
            busy.add(prepared / "busy.h5")
            probes = range(identities * SIGHTINGS, (identities + CLICKS) * SIGHTINGS, SIGHTINGS)
            times = np.median(
                [[click_and_undo(s, p) for s in (fresh, busy)] for p in probes], axis=0
            )
            state = f"{len(busy.identities()):,} identities, {busy.summary().verdicts:,} verdicts"
            print(f"| Median | Fresh, ms | {state}, ms | Ratio |\n|---|---|---|---|")
            for what, (before, after) in zip(("Click", "Undo"), times.T * 1e3, strict=True):
                print(f"| {what} | {before:.1f} | {after:.1f} | {after / before:.2f} |")
            found = {
                "Count what is left": seconds(busy.completeness),
                "Retract the first verdict": seconds(
                    lambda: (busy.retract("0", "7"), busy.rank("0"))
                ),
            }
            for format in "csv", "log", "session":
                export = partial(busy.export, folder / format, format)
                found[f"Export: {format}"] = seconds(export)
            found |= time_the_tab(busy)
    print(f"\n| With {state} | ms |\n|---|---|")
    for what, taken in found.items():
        print(f"| {what} | {taken * 1e3:,.1f} |")


if __name__ == "__main__":
    main()
