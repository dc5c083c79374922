"""Models that can be fetched by name. Nothing else in the product downloads anything."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from reid_desktop.domain.errors import ReidError


@dataclass(frozen=True)
class Published:
    name: str
    """Also the name of its preset."""
    subject: str
    repository: str
    file: str
    megabytes: int
    licence: str

    @property
    def folder(self) -> Path:
        return user_data_path("reid-desktop", appauthor=False) / "models" / self.name

    @property
    def path(self) -> Path:
        return self.folder / self.file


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
            "onnx-community/dinov2-small",
            "onnx/model.onnx",
            88,
            "Apache-2.0",
        ),
    )
}


def download(name: str) -> Path:
    if name not in PUBLISHED:
        raise ReidError(f"The models to get are {' and '.join(PUBLISHED)}, not {name!r}.")
    model = PUBLISHED[name]
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Read when the library loads.
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(model.repository, model.file, local_dir=model.folder)
    except Exception as error:  # The network, the hub and the disk each have errors of their own.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise ReidError(
            f"Cannot download {model.repository} from Hugging Face ({cause}); "
            f"fetch {model.file} on another machine and copy it to {model.path}."
        ) from error
    return model.path
