"""An item's pixels at full size, from its image file or its video."""

from PIL import Image

from reid_desktop.domain.errors import ReidError
from reid_desktop.domain.items import Item
from reid_desktop.features.files import is_video
from reid_desktop.features.images import crop, decode, read_image_file, thumbnail


def load_original(item: Item, whole_frame: bool = False, tile: bytes = b"") -> Image.Image:
    """The crop, or the whole image that it was cut from. `Video.frame_of` explains `tile`."""
    if item.path is None:
        raise ReidError(f"{item.key} has no image.")
    if is_video(item.path):
        from reid_desktop.features.video import Video

        with Video(item.path) as video:
            image = video.frame_of(item, tile).image()
    else:
        image = decode(item.pasted or read_image_file(item.path), item.path)[0]
    return image if whole_frame else crop(image, item.box, item.path)[0]


def thumbnail_of(item: Item) -> bytes:
    return thumbnail(load_original(item))
