"""Copy the licences of Python and of every installed package into the folder given."""

import re
import shutil
import sys
import sysconfig
from importlib.metadata import Distribution, distributions
from pathlib import Path

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
GNU_TEXTS = Path("/usr/share/common-licenses")
"""The wheels of Qt and FFmpeg name their GNU licences without including them."""


def terms(package: Distribution) -> str:
    metadata = package.metadata
    classified = [c.split(" :: ")[-1] for c in metadata.get_all("Classifier", []) if "License" in c]
    stated = metadata["License-Expression"] or ", ".join(classified) or metadata["License"]
    return (stated or "see its files").strip().splitlines()[0]


def collect(folder: Path) -> None:
    folder.mkdir(parents=True)
    lines = []
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        lines.append(f"{package.name} {package.version}: {terms(package)}\n")
        for file in package.files or ():
            if LICENCE_FILE.search(file.name) and file.suffix not in (".py", ".pyc"):
                target = folder / package.name / "-".join(file.parts[1:])
                target.parent.mkdir(exist_ok=True)
                shutil.copy(file.locate(), target)
    (folder / "PACKAGES.txt").write_text("".join(lines), encoding="utf-8")
    for home in sysconfig.get_path("stdlib"), sys.base_prefix:
        for file in Path(home).glob("LICENSE.txt"):
            shutil.copy(file, folder / "Python.txt")
    for file in GNU_TEXTS.glob("*GPL-*"):
        shutil.copy(file, folder)


if __name__ == "__main__":
    collect(Path(sys.argv[1]))
