"""Install ReID Desktop into .venv, then run it or its tests. Needs only Python and pip.

python3 packaging/bootstrap.py demo    (or any other arguments of reid-desktop)
python3 packaging/bootstrap.py test    (further arguments go to pytest)
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"

QT_PACKAGES = (
    *("fonts-dejavu-core", "libdbus-1-3", "libegl1", "libfontconfig1", "libgl1", "libglib2.0-0"),
    *("libwayland-client0", "libwayland-cursor0", "libx11-xcb1", "libxcb-cursor0"),
    *("libxcb-icccm4", "libxcb-image0", "libxcb-keysyms1", "libxcb-randr0", "libxcb-render-util0"),
    *("libxcb-shape0", "libxcb-xkb1", "libxkbcommon-x11-0"),
)


def install_system_packages() -> None:
    """Qt's wheels are complete on Windows and macOS, but on Linux they need these."""
    if sys.platform != "linux":
        return
    if not shutil.which("apt-get"):
        print("If the window does not open, install the equivalents of:", *QT_PACKAGES)
        return
    listing = ["dpkg-query", "--show", "--showformat=${db:Status-Abbrev}${Package}\n"]
    lines = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    # Newer Debian and Ubuntu add "t64" to some names.
    installed = {line[3:].removesuffix("t64") for line in lines if line[1] == "i"}
    if missing := [package for package in QT_PACKAGES if package not in installed]:
        print("Installing these system packages with apt-get:", *missing, flush=True)
        apt = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--yes", "--no-install-recommends", *missing], check=True)


def create_environment(folder: Path) -> Path:
    """Returns its Python. It has no pip, because Debian ships the module that adds it apart."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, symlinks=os.name != "nt")
    return python


def pip(python: Path, *arguments: str | Path) -> None:
    """Takes only wheels: building these packages needs compilers, and fails obscurely without."""
    command = [sys.executable, "-m", "pip", "--python", python, "--quiet", *arguments]
    command += ["--only-binary", ":all:"]
    done = subprocess.run(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{done.stderr}\n{why_pip_failed(done.stderr)}")


def why_pip_failed(errors: str) -> str:
    if "Retrying" in errors:
        return "The installation failed, because the package index cannot be reached."
    lacking = re.search(
        r"No matching distribution found for ([\w.-]+)|ResolutionImpossible", errors
    )
    if not lacking:
        return "The installation failed."
    return (
        f"There is no ready-made package (wheel) of {lacking[1] or 'a library that is needed'} for "
        f"Python {platform.python_version()} on {platform.platform()}. "
        f"Delete {ENVIRONMENT} and try with another 64-bit Python; "
        "docs/installing.md lists the systems that have every wheel."
    )


def install_project(python: Path, extra: str | None) -> None:
    """Does nothing, and needs no network, until pyproject.toml changes."""
    stamp = ENVIRONMENT / f"installed-{extra or 'program'}"
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print(f"Installing ReID Desktop and its Python packages into {ENVIRONMENT}", flush=True)
        pip(python, "install", "--editable", f".[{extra}]" if extra else ".")
        stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    is_test = arguments[:1] == ["test"]
    try:
        install_system_packages()
        python = create_environment(ENVIRONMENT)
        install_project(python, "dev" if is_test else None)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"The installation failed: {error}")
    if is_test:
        return subprocess.call([python, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
    return subprocess.call([python, "-m", "reid_desktop", *arguments])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything is checked)
        sys.exit("ReID Desktop needs Python 3.11 or newer.")
    sys.exit(main(sys.argv[1:]))
