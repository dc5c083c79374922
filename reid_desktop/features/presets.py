"""How each family of models wants its pixels. A model's file does not say, so the user does."""

from dataclasses import dataclass

from reid_desktop.domain.errors import ReidError


@dataclass(frozen=True)
class Preset:
    name: str
    size: tuple[int, int]
    """Width and height, for a model that does not fix its own."""
    purpose: str
    raw: bool = False
    """Pixels from 0 to 255, for a model that normalises inside. Otherwise ImageNet's scale."""


PRESETS = {
    preset.name: preset
    for preset in (
        Preset("torchreid", (128, 256), "OSNet and other torchreid exports"),
        Preset("fast-reid", (128, 256), "fast-reid exports, which normalise inside", raw=True),
        Preset("youtu", (128, 256), "Tencent Youtu's person model in the OpenCV zoo"),
        Preset("dinov2", (224, 224), "DINOv2, for animals and objects"),
        Preset("imagenet", (224, 224), "any other model trained on ImageNet's scale"),
    )
}
_OTHER_NAMES = {"osnet": "torchreid", "fastreid": "fast-reid"}


def preset_named(name: str) -> Preset:
    try:
        return PRESETS[_OTHER_NAMES.get(name.lower(), name.lower())]
    except KeyError:
        raise ReidError(f"A preset is one of {', '.join(PRESETS)}, not {name!r}.") from None
