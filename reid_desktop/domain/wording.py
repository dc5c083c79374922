"""Wording that the window, the commands and the exports share."""


def camera_name(camera: str) -> str:
    """A bare number would not say what it counts."""
    return f"Cam {camera}" if camera.isdigit() else camera


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    """Rounded to the one unit that suits it."""
    for unit, size, longest in (
        ("s", 1, 120),
        ("min", 60, 120),
        ("h", 3600, 48),
        ("days", 86400, 730),
    ):
        if seconds / size < longest - 0.5:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds / 86400 / 365.25:.0f} years"
