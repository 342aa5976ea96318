# PyInstaller runs this for installer/build.py: one folder, with a windowed and a console program that share everything.

import json
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.win32 import versioninfo

sys.path.insert(0, str(Path(SPECPATH).parent))

from installer import contents, licences
from tray_monitor import __version__

work = Path(DISTPATH).resolve()
modules = contents.own_modules()
data_files = contents.own_data_files() | {"tray_monitor/hook/tray-monitor-hook.exe": work / "tray-monitor-hook.exe"}

analysis = Analysis(
    ["entry.py"],
    pathex=[str(contents.PROJECT)],
    hiddenimports=modules,
    excludes=[*contents.UNUSED_MODULES, *contents.SERVER_ONLY_MODULES],
    # The LGPL asks that users can put in their own pystray.
    module_collection_mode={"pystray": "py"},
)
if faults := contents.library_faults(Path(source) for _, source, _ in analysis.binaries):
    sys.exit("\n".join(faults))

sources = (Path(source) for _, source, _ in [*analysis.pure, *analysis.binaries, *analysis.datas] if source)
distributions = licences.bundled_distributions(sources)
# Some libraries read their own version at import.
for distribution in distributions:
    data_files |= {file.as_posix(): file.locate() for file in distribution.files if file.match("*.dist-info/METADATA")}

# The self-test checks the folder against this list.
listing = work / "contents.json"
files = [*data_files, *(name for name, _, _ in [*analysis.binaries, *analysis.datas])]
listing.write_text(json.dumps({"modules": modules, "files": files}), encoding="utf-8")
data_files[listing.name] = listing


def program(name, description, console):
    numbers = (*map(int, __version__.split(".")), 0)
    strings = {
        "CompanyName": "Tray Monitor",
        "FileDescription": description,
        "FileVersion": __version__,
        "LegalCopyright": "MIT License",
        "OriginalFilename": f"{name}.exe",
        "ProductName": "Tray Monitor",
        "ProductVersion": __version__,
    }
    table = versioninfo.StringTable("040904B0", [versioninfo.StringStruct(*pair) for pair in strings.items()])
    translation = versioninfo.VarStruct("Translation", [0x0409, 0x04B0])  # US English, Unicode
    return EXE(
        archive,
        analysis.scripts,
        # A frozen program ignores PYTHONUTF8.
        [("X utf8", None, "OPTION")],
        name=name,
        console=console,
        exclude_binaries=True,
        upx=False,
        icon=str(contents.ICON),
        manifest=Path(SPECPATH, "app.manifest").read_text(encoding="utf-8"),
        version=versioninfo.VSVersionInfo(
            ffi=versioninfo.FixedFileInfo(filevers=numbers, prodvers=numbers),
            kids=[versioninfo.StringFileInfo([table]), versioninfo.VarFileInfo([translation])],
        ),
    )


archive = PYZ(analysis.pure)
COLLECT(
    program("TrayMonitor", "Tray Monitor", console=False),
    program("tray-monitor", "Tray Monitor command line", console=True),
    analysis.binaries,
    analysis.datas,
    [(name, str(source), "DATA") for name, source in data_files.items()],
    name="TrayMonitor",
    upx=False,
)
shutil.copy(contents.PROJECT / "LICENSE", work / "TrayMonitor/LICENSE.txt")
(work / "TrayMonitor/THIRD-PARTY-NOTICES.txt").write_text(licences.notices(distributions), encoding="utf-8")
