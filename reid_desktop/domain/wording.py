"""Wording that the window, the commands and the exports share."""


def camera_name(camera: str) -> str:
    """A bare number would not say what it counts."""
    return f"Cam {camera}" if camera.isdigit() else camera


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
