"""Models that can be fetched by name. Nothing else in the product downloads anything."""

import os
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from platformdirs import user_data_path

from reid_desktop.domain.errors import Cancelled, ReidError, file_errors
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.features.files import MEGABYTE, file_sha256


@dataclass(frozen=True)
class Published:
    name: str
    """Also the name of its preset, if it describes crops."""
    subject: str
    repository: str
    file: str
    megabytes: int
    licence: str
    revision: str = "main"
    sha256: str | None = None
    """Of `file` at that revision."""
    builder: str | None = None
    """Where `file` holds only weights: the module of `features` whose `build` makes the model."""
    detects: bool = False
    """Whether it finds subjects in a picture, rather than describing a crop."""

    @property
    def folder(self) -> Path:
        return user_data_path("reid-desktop", appauthor=False) / "models" / self.name

    @property
    def path(self) -> Path:
        """The ONNX file, once it is here."""
        return self.folder / (f"{self.name}.onnx" if self.builder else self.file)


PUBLISHED = {
    model.name: model
    for model in (
        Published(
            "youtu",
            "people",
            "opencv/person_reid_youtureid",
            "person_reid_youtu_2021nov.onnx",
            107,
            "Apache-2.0",
        ),
        Published(
            "dinov2",
            "animals and objects",
            "facebook/dinov2-small",
            "model.safetensors",
            88,
            "Apache-2.0",
            revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
            sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
            builder="dinov2",
        ),
        Published(
            "yolox",
            "people, vehicles and ten kinds of animal",
            "opencv/object_detection_yolox",
            "object_detection_yolox_2022nov.onnx",
            36,
            "Apache-2.0",
            revision="78c368f74ce73ee28fc7a1be418a598c71b58b52",
            sha256="c5c2d13e59ae883e6af3b45daea64af4833a4951c92d116ec270d9ddbe998063",
            detects=True,
        ),
        Published(
            "detr",
            "the same, slowly and thoroughly",
            "facebook/detr-resnet-50",
            "model.safetensors",
            167,
            "Apache-2.0",
            revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
            sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
            builder="detr",
            detects=True,
        ),
    )
}


def get_model(name: str, file: Path | None = None, progress: Progress = silent) -> Path:
    """Install a published model: download it, or take its `file` from another machine."""
    if name not in PUBLISHED:
        raise ReidError(f"The models to get are {', '.join(PUBLISHED)}, not {name!r}.")
    model = PUBLISHED[name]
    if model.path.is_file() and not file:
        return model.path
    with file_errors("write", model.folder):
        model.folder.mkdir(parents=True, exist_ok=True)
        # Beside its final place, so that the model appears whole or not at all.
        with TemporaryDirectory(dir=model.folder) as scratch:
            published = file or _download(model, Path(scratch), progress)
            if model.sha256 not in (None, file_sha256(published)):
                raise ReidError(
                    f"{file or 'The download'} is not {model.file} of {model.repository} at "
                    f"revision {model.revision}: its SHA-256 differs."
                )
            draft = Path(scratch, "draft")
            draft.write_bytes(_as_onnx(model, published))
            draft.replace(model.path)
    return model.path


def _as_onnx(model: Published, published: Path) -> bytes:
    if not model.builder:
        return published.read_bytes()
    return bytes(import_module(f"reid_desktop.features.{model.builder}").build(published))


def _download(model: Published, folder: Path, progress: Progress) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Read when the library loads.
    os.environ["HF_HUB_DISABLE_XET"] = "1"  # Xet cannot be cancelled, and keeps a second copy.
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options["total"], disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            total = int(self.total or 0) // MEGABYTE
            progress(f"Downloading {model.name} (MB)", int(self.n) // MEGABYTE, total)

    try:
        hf_hub_download(
            model.repository,
            model.file,
            revision=model.revision,
            local_dir=folder,
            tqdm_class=Reporter,
        )
    except Cancelled:
        raise
    except Exception as error:  # The network, the hub and the disk each have errors of their own.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise ReidError(
            f"Cannot download {model.repository} from Hugging Face ({cause}); fetch {model.file} "
            f"on another machine and run: reid-desktop models get {model.name} --file {model.file}"
        ) from error
    return folder / model.file
