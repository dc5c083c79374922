"""Copy the licences of Python and of every installed package into the folder given."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|^METADATA$", re.IGNORECASE)
"""Some packages state their terms, or those of their fonts, only in their metadata."""
LIBRARY = re.compile(r"\.(libs|dylibs)/(.+)")
TEXTS = Path(__file__).with_name("licence-texts")
"""The wheels of Qt, FFmpeg and the icon fonts name these without including them."""


def terms(package: Distribution) -> str:
    metadata = package.metadata
    classified = [c.split(" :: ")[-1] for c in metadata.get_all("Classifier", []) if "License" in c]
    stated = metadata.get("License-Expression") or ", ".join(classified) or metadata.get("License")
    return (stated or "see its files").strip().splitlines()[0]


def collect(folder: Path) -> None:
    shutil.copytree(TEXTS, folder)
    lines = []
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        lines.append(f"{package.name} {package.version}: {terms(package)}\n")
        for file in package.files or ():
            if library := LIBRARY.search(file.as_posix()):
                lines.append(f"    bundles {library[2]}\n")
            if LICENCE_FILE.search(file.name) and file.suffix not in (".py", ".pyc"):
                target = folder / package.name / "-".join(file.parts[1:])
                target.parent.mkdir(exist_ok=True)
                shutil.copy(file.locate(), target)
    (folder / "PACKAGES.txt").write_text("".join(lines), encoding="utf-8")
    homes = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    debian = Path("/usr/share/doc/python{}.{}/copyright".format(*sys.version_info))
    found = [*(file for home in homes for file in home.glob("LICENSE*.txt")), debian]
    shutil.copy(found[0], folder / "Python.txt")


def collect_for_system_libraries(libraries: Iterable[str], folder: Path) -> None:
    """Those that a Linux build copies in, by the notices of the Debian packages that hold them."""
    if not shutil.which("dpkg-query"):
        return
    patterns = [
        f"*/{Path(file).name}" for file in libraries if file.startswith(("/lib", "/usr/lib"))
    ]
    owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    (folder / "system").mkdir(exist_ok=True)
    for package in {line.partition(":")[0] for line in owners.stdout.splitlines()}:
        for notice in Path("/usr/share/doc").glob(f"{package}/copyright"):
            shutil.copy(notice, folder / "system" / f"{package}.txt")


if __name__ == "__main__":
    collect(Path(sys.argv[1]))
