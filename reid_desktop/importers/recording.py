"""The frames that a tracker's boxes belong to: a folder of numbered images, or a video."""

import configparser
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.items import Item, Source
from reid_desktop.domain.values import as_name, as_time, label
from reid_desktop.features import workers
from reid_desktop.features.files import VIDEO_SUFFIXES, Unreadable, is_video, reading
from reid_desktop.importers.folder import list_folder
from reid_desktop.importers.source import ImportOptions, OptionNeeded
from reid_desktop.importers.video_names import guess_start

SEQUENCE_INFO = "seqinfo.ini"
_USUAL_FRAMES = ("img1", "frames", "vdo.avi", "vdo.mp4", "video.mp4")
_BOX_FOLDERS = ("gt", "det", "mtsc", "labels", "mot")
_SAYS_NOTHING = re.compile(
    r"gt|det(_.*)?|mtsc.*|([ _-]?(track(s|er|ing)?|results?|output|boxes|mot|detections|data))+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Recording:
    name: str
    path: Path
    rate: float | None
    first_frame: int
    """The number that the tracker gave the first frame."""
    images: Mapping[int, str] | None
    """File names by position, from 1. None for a video."""
    timestamps: Floats | None = None
    """Of a video's packets. They are those of its frames, unless it is damaged."""

    def timed(self, item: Item, start: datetime | None, fps: float | None) -> Item:
        """The item with its time: by `fps` if the user gave that, or else by the recording."""
        try:
            if self.timestamps is not None and not fps:
                from reid_desktop.features.video import with_timestamps

                return with_timestamps(replace(item, time=start, timestamp=0.0), self.timestamps)
            if not (rate := fps or self.rate):
                if start:
                    raise OptionNeeded(f"{self.path} has no frame rate to count times by", "fps")
                return item
            assert item.frame is not None
            later = (np.frombuffer(item.tracker_boxes, "<i4")[::5] - item.frame) / rate
            time = start and start + timedelta(seconds=(item.frame - 1) / rate)
            return replace(item, time=time, span=(float(later.min()), float(later.max())))
        except OverflowError:
            reason = f"frame {item.frame} would be after the year 9999"
            raise Unreadable(self.path, reason) from None

    def source(self, options: ImportOptions) -> Source:
        """With the camera and start that the user gave for this recording, or else for all."""
        given = options.recordings.get(self.path.name) or options.recordings.get(self.name, {})
        start = as_time(given.get("start", options.start), f"Cannot use the start of {self.name}")
        fps = options.fps or (self.rate if self.timestamps is None else None)
        can_guess = not start and "start" not in given and (fps or self.timestamps is not None)
        guess = guess_start(self.path.name, options.date_order) if can_guess else None
        camera = label(as_name(given.get("camera") or options.camera or self.name))
        path = str(self.path)
        return Source(self.name, "recording", path, camera, start or guess, bool(guess), fps)

    def position(self, frame: int) -> int:
        return frame - self.first_frame + 1

    def locate(self, frame: int) -> Path | None:
        if self.images is None:
            return self.path
        name = self.images.get(self.position(frame))
        return self.path / name if name else None

    def opening_bytes(self) -> bytes:
        """Enough of the first file to tell this recording from another."""
        path = self.path / self.images[min(self.images)] if self.images else self.path
        try:
            with reading(path), path.open("rb") as file:
                return file.read(2**20)
        except Unreadable:  # It is reported if a box is cut from it.
            return b""


def find_recording(
    boxes: Path,
    frames: Path | str | None,
    first: int | None,
    lowest_frame: int,
    named_by_frames: bool = False,
) -> Recording:
    """`first` is the number that the tracker gave the first frame, if that is known."""
    home = boxes.parent.parent if boxes.parent.name.lower() in _BOX_FOLDERS else boxes.parent
    path = Path(frames).absolute() if frames else _frames_near(boxes, home)
    name = home.name if _SAYS_NOTHING.fullmatch(boxes.stem) else boxes.stem
    if named_by_frames or (not frames and is_video(path) and path.name not in _USUAL_FRAMES):
        name = path.name if path.is_dir() else path.stem
    if (path / SEQUENCE_INFO).is_file():
        path /= _sequence_info(path).get("imdir", "img1")
    elif path.is_dir():
        path = _frames_in(path) or path
    info = _sequence_info(path.parent)
    name = info.get("name") or name
    if first is None and lowest_frame == 0:
        first = 0
    if is_video(path):
        from reid_desktop.features.timeline import read_timeline

        with workers.local() as local:
            timeline = local.decode(path, read_timeline, path)
        first = 1 if first is None else first
        return Recording(name, path, timeline.rate, first, None, timeline.times)
    images = _numbered_images(path)
    if 0 in images:
        if first is None:
            question = f"The images in {path} count from 0, and {boxes.name} may count from 0 or 1"
            raise OptionNeeded(question, "first_frame", ("0", "1"))
        images = {number + 1: image for number, image in images.items()}
    rate = info.get("framerate", "")
    frames_a_second = float(rate) if re.fullmatch(r"\d+(\.\d+)?", rate) else None
    return Recording(name, path, frames_a_second, 1 if first is None else first, images)


def recording_among(boxes: Path, name: str, options: ImportOptions, is_alone: bool) -> Path | None:
    """The video or folder that a table calls by this name or camera number, as c001 is camera 1."""
    given = options.frames and Path(options.frames).absolute()
    file = Path(name.replace("\\", "/"))
    number = re.compile(rf"\D*0*{int(name)}") if name.isdecimal() else None
    for folder in [given.parent if given.is_file() else given] if given else boxes.parents[:2]:
        if is_video(file) and (folder / file).is_file():
            return folder / file
        entries = [path for path in folder.glob("*") if is_video(path) or path.is_dir()]
        found = [path for path in entries if file.name in (path.name, path.stem)]
        found = found or [path for path in entries if number and number.fullmatch(path.stem)]
        if len(found) == 1 and not (is_alone and given and given.is_file()):
            return found[0]
    if not is_alone:
        raise OptionNeeded(f"{boxes} needs the folder with the video or frames of {name}", "frames")
    return given or None


def namesake(boxes: Path) -> Path | None:
    """The video or folder that has the name of a tracker's file. VisDrone's are in sequences/."""
    for folder in boxes.with_suffix(""), boxes.parent.parent / "sequences" / boxes.stem:
        if folder.is_dir():
            return folder
    suffixes = (*VIDEO_SUFFIXES, *map(str.upper, VIDEO_SUFFIXES))
    return next(filter(Path.is_file, map(boxes.with_suffix, suffixes)), None)


def _frames_near(boxes: Path, home: Path) -> Path:
    if (home / SEQUENCE_INFO).is_file():
        return home
    if found := namesake(boxes) or _frames_in(home) or _likely_video(boxes, home):
        return found
    raise OptionNeeded(
        f"{boxes} is tracker output, which needs its video or folder of frames", "frames"
    )


def _likely_video(boxes: Path, home: Path) -> Path | None:
    """The one that clip_tracks.csv is named after, or for a plain tracks.csv the only one."""
    videos = list(filter(is_video, home.glob("[!.]*")))
    named = [v for v in videos if re.search(rf"(^|[\W_]){re.escape(v.stem)}($|[\W_])", boxes.stem)]
    found = videos if _SAYS_NOTHING.fullmatch(boxes.stem) else named
    return found[0] if len(found) == 1 else None


def _frames_in(folder: Path) -> Path | None:
    return next(filter(Path.exists, (folder / name for name in _USUAL_FRAMES)), None)


def _sequence_info(folder: Path) -> Mapping[str, str]:
    info = configparser.ConfigParser(interpolation=None)
    try:
        info.read(folder / SEQUENCE_INFO, encoding="utf-8-sig")
    except (configparser.Error, UnicodeError) as error:
        raise Unreadable(folder / SEQUENCE_INFO, "it is not an INI file in UTF-8") from error
    return info["Sequence"] if info.has_section("Sequence") else {}


def _numbered_images(folder: Path) -> dict[int, str]:
    """By the last number in each name, never by their order: frames may be missing."""
    images: dict[int, str] = {}
    for name in list_folder(folder).images:
        numbers = re.findall(r"\d+", name.rpartition(".")[0])
        if "/" not in name and numbers:
            first = images.setdefault(int(numbers[-1]), name)
            if first != name:
                raise Unreadable(folder, f"{first} and {name} have the same frame number")
    if not images:
        raise Unreadable(folder, "it is neither a video nor a folder of numbered images")
    return images
