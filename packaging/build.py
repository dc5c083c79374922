"""Build what an offline workstation needs, for the kind of system that this runs on.

dist/wheels         installs with pip and no network
dist/reid-desktop   the application, which needs no Python
"""

import shutil
import subprocess
import sys
from pathlib import Path

from bootstrap import ROOT, create_environment, install_system_packages, pip

HERE, DIST, BUILD = ROOT / "packaging", ROOT / "dist", ROOT / "build"


def build_wheels() -> Path:
    wheels = DIST / "wheels"
    pip(Path(sys.executable), "wheel", "--wheel-dir", wheels, ".[cluster]")
    return wheels


def build_application(wheels: Path) -> None:
    """From the wheels alone, which also proves that they are complete."""
    python = create_environment(BUILD / "environment")
    pip(python, "install", "--no-index", "--find-links", wheels, "reid-desktop[cluster]")
    subprocess.run([python, HERE / "licences.py", BUILD / "licences"], check=True)
    pip(python, "install", "pyinstaller")
    folders = ["--distpath", DIST, "--workpath", BUILD, "--log-level", "WARN"]
    spec = HERE / "reid-desktop.spec"
    subprocess.run([python, "-m", "PyInstaller", *folders, spec], cwd=BUILD, check=True)
    application = DIST / "reid-desktop"
    shutil.copytree(BUILD / "licences", application / "licences")
    shutil.copytree(ROOT / "docs", application / "docs")
    shutil.copy(ROOT / "README.md", application)
    if sys.platform == "linux":
        for file in HERE / "reid-desktop.desktop", HERE / "add-to-menu.sh", BUILD / "icon.png":
            shutil.copy(file, application)


if __name__ == "__main__":
    for folder in DIST, BUILD:
        shutil.rmtree(folder, ignore_errors=True)
    install_system_packages()  # PyInstaller bundles them, and only warns if they are missing.
    build_application(build_wheels())
    print(f"The application and the wheels are in {DIST}")
