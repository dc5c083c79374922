# PyInstaller runs this file; packaging/build.py calls it.
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.datastruct import Tree
from PyInstaller.building.osx import BUNDLE
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from reid_desktop import __version__
from reid_desktop.resources import resource

sys.path.append(SPECPATH)
from licences import collect_for_system_libraries

LICENCES = Path("licences").absolute()

icon = str(Path("icon.png").absolute())
drawing = QImageReader(str(resource("icon.svg")))
drawing.setScaledSize(QSize(256, 256))
assert drawing.read().save(icon)

analysis = Analysis(
    [str(resource("../__main__.py").resolve())],
    datas=collect_data_files("reid_desktop") + copy_metadata("reid-desktop", recursive=True),
    hiddenimports=collect_submodules("reid_desktop"),
    excludes=["tkinter"],
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf", "svg"]}},
)
collect_for_system_libraries((source for _, source, _ in analysis.binaries), LICENCES)
if sys.platform == "darwin":  # Its bundle travels without the folder.
    analysis.datas += Tree(str(LICENCES), prefix="licences")
archive = PYZ(analysis.pure)
# Windows and macOS need one program for the commands, and another that opens no terminal.
consoles = {"reid-desktop": True} | ({} if sys.platform == "linux" else {"ReID Desktop": False})
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="reid-desktop")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="ReID Desktop.app",
        icon=icon,
        version=__version__,
        info_plist={"CFBundleExecutable": "ReID Desktop", "LSBackgroundOnly": False},
    )
