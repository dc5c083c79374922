"""Recognising locations, camera metadata and local paths in users' columns and text."""

import re
from collections.abc import Callable
from functools import lru_cache

_WORD = re.compile(r"[A-ZÀ-Þ]?[a-zß-ÿ]+|[A-ZÀ-Þ]+(?![a-zß-ÿ])")
_STEMS = re.compile(
    "latitud|longitud|breitengrad|längengrad|coord|koord|gps|utm|easting|northing|rechtswert|"
    "hochwert|mgrs|gridref|geohash|geometry|geoloc|geotag|pluscode|what3words|locali|location|"
    "standort|ubicaci|address|postcode|zipcode|altitud|elevation|waypoint|latlon|latlng|lonlat|"
    "exif|xmp|iptc|makernote|serialn|photographer|cameramake|cameramodel|cameraserial|focallength"
)
_WHOLE_WORDS = re.compile(
    "lat|lon|long|lng|alt|geo|geom|wkt|place|site|loc|ort|breite|länge|"
    "make|model|serial|lens|artist|owner|copyright|imei"
)
_WHOLE_NAMES = frozenset({"x", "y", "north", "east", "south", "west", "pointx", "pointy"})

# Repeats are bounded or possessive, so that no cell takes long to search.
_DEGREES = r"[-+−]?\d{1,3}[.,]\d{3,}+"
_BEARING = r"\d{1,3}(?:[.,]\d++)? ?(?:°|º|deg) ?(?:[\d.,]{1,12}+ ?(?:''|['′’\"″”])? ?){0,2}"
_COORDINATES = re.compile(
    rf"(?<![\d.:])(?:[NS] ?)?{_DEGREES}°?(?:[\s,;/&=:NSEW]|[Ll]o?n[a-z]{{0,7}}+){{1,12}}+"
    rf"{_DEGREES}°?(?: ?[EW]\b)?"
    rf"|(?<![\d.])[-+]\d\d\.\d+[-+]\d{{3}}\.\d+"  # ISO 6709, as video files have it.
    rf"|(?<![\d.])(?:{_BEARING}[NSEW]\b|\b[NSEW] ?{_BEARING})"
    r"|\b\d{1,2} ?[C-X] \d{6}(?:\.\d+)? ?m?E?,? \d{7}(?:\.\d+)? ?m?N?"  # UTM
)
_ONE_COORDINATE = re.compile(r"[-+−]?(?:[1-9]\d?|1[0-7]\d)[.,]\d{4,}")
"""Scores and fractions are below 1, and few measurements have four decimals."""

_ROOT = r"(?:file:/{0,2}|[A-Za-z]:|~|\\)?[\\/]"
_ABSOLUTE = re.compile(rf"{_ROOT}(?=[^\s\\/])")
_FOLDERS = re.compile(rf"(?<![^\s\"'(=]){_ROOT}(?=[^\s\\/])(?:[^\\/\n]{{1,255}}[\\/])+")


@lru_cache(1024)
def is_sensitive_column(name: str) -> bool:
    """Whether its name says that it holds a location, or what a camera records about itself."""
    words = [word.lower() for word in _WORD.findall(name)]
    joined = "".join(words)
    has_word = any(map(_WHOLE_WORDS.fullmatch, words))
    return has_word or bool(_STEMS.search(joined)) or joined in _WHOLE_NAMES


def is_coordinate(cell: str) -> bool:
    return bool(_ONE_COORDINATE.fullmatch(cell.strip()))


def without_coordinates(text: str, stand_in: Callable[[str], str] = lambda _: "[location]") -> str:
    return _COORDINATES.sub(lambda found: stand_in(found[0]), text)


def is_absolute(path: str) -> bool:
    """On any system, since a session may have been made on another."""
    return bool(_ABSOLUTE.match(path))


def without_folders(text: str) -> str:
    """Each absolute path in the text becomes its last name."""
    return _FOLDERS.sub("", text)
