"""What describes a session's images: its first import chooses, and later ones follow."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import FeatureKind, Item
from reid_desktop.features.downloads import PUBLISHED
from reid_desktop.features.extraction import PendingItem, Recipe, SourceImage, extract
from reid_desktop.features.files import Unreadable
from reid_desktop.features.images import read_image_file
from reid_desktop.features.network import model_sha256, open_model
from reid_desktop.features.presets import PRESETS, preset_named
from reid_desktop.importers.source import ImportOptions, OptionNeeded

if TYPE_CHECKING:
    from reid_desktop.features.detection import Detector

MOTION = "motion"
ABOUT_MOTION = (
    "Motion detection finds whatever moves before a fixed camera, not people as such: it misses "
    "those who stand still, and takes a group for one. The detector yolox does better."
)


def choose_recipe(
    options: ImportOptions, kind: FeatureKind | None, remembered: Mapping[str, Any]
) -> Recipe:
    """`kind` is what the session holds already, and `remembered` has where its model was."""
    own_preset = kind.models[0].partition(":")[0] if kind and kind.models else None
    model = options.model or (own_preset and remembered.get("model", own_preset))
    if not model:
        if options.preset or options.join:
            raise ReidError("The options preset and join need a model.")
        return Recipe()
    published = PUBLISHED.get(str(model))
    if published and published.detects:
        raise ReidError(f"{model} finds subjects and describes none; give it as the detector.")
    path = published.path if published else Path(model).absolute()
    if not options.model and not path.is_file():
        raise OptionNeeded(f"This session's {own_preset} model is not at hand", "model")
    if published and not path.is_file():
        raise ReidError(f"The model {model} is not here yet; run: reid-desktop models get {model}")
    preset = options.preset or own_preset or (published and published.name)
    if not preset:
        raise OptionNeeded(f"{path} does not say how it wants its pixels", "preset", tuple(PRESETS))
    joined = options.join or bool(kind and kind.name == "joined")
    return Recipe(open_model(path, preset_named(preset)), built_in=joined)


def choose_detector(options: ImportOptions) -> "Detector | None":
    """None stands for motion, which is also the default while the usual model is not here."""
    from reid_desktop.features.detection import Detector

    name = options.detector or ("yolox" if PUBLISHED["yolox"].path.is_file() else MOTION)
    if name == MOTION:
        return None
    published = PUBLISHED.get(str(name))
    path = published.path if published else Path(name).absolute()
    if (published and not published.detects) or (not published and not path.exists()):
        raise ReidError(f"A detector is yolox, detr, motion or an ONNX file, and {name} is none.")
    if not path.exists():
        raise ReidError(f"The detector {name} is not here yet; run: reid-desktop models get {name}")
    return Detector(path, model_sha256(path), options.subject or "people")


def describe_image(path: Path, kind: FeatureKind, remembered: Mapping[str, Any]) -> Floats:
    """(D,) features of an image file, as an import into a session of this kind would make."""
    recipe = choose_recipe(ImportOptions(), kind, remembered)
    if recipe.kind != kind:
        raise ReidError(f"This session's features were made elsewhere, so {path} cannot have any.")
    entry = PendingItem(0, Item(path.name, path=path), 0)
    done = extract(recipe, [SourceImage(read_image_file(path), [entry])])
    if done.failures:
        raise Unreadable(path, done.failures[0][1])
    return done.features.ravel()
