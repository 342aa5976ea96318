"""Gives the wheel its `tray-monitor-hook` command: the C hook where it compiles, and otherwise the Python twin."""

import runpy
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COMMAND = "tray-monitor-hook"
PROGRAM = f"{COMMAND}.exe" if sys.platform == "win32" else COMMAND
PACKAGE = "tray_monitor/hook"


class HookBuild(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        program = Path(self._scratch.name, PROGRAM)
        in_checkout = Path(self.root, PACKAGE, PROGRAM)
        if version == "editable":
            in_checkout.unlink(missing_ok=True)
        if not self._compile(program):
            self.metadata.core.scripts[COMMAND] = "tray_monitor.hook.twin:main"
            return
        if version == "editable":
            shutil.copy(program, in_checkout)
        else:
            build_data["force_include"][str(program)] = f"{PACKAGE}/{PROGRAM}"
        build_data["shared_scripts"][str(program)] = PROGRAM
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _compile(self, program: Path) -> bool:
        tools = runpy.run_path(str(Path(self.root, PACKAGE, "compiler.py")))
        compiler = tools["find_compiler"]()
        if compiler is None:
            self.app.display_warning("No C compiler was found, so the slower Python hook is used.")
            return False
        try:
            tools["compile_hook"](compiler, program)
        except (tools["CompileError"], OSError) as error:
            self.app.display_warning(f"The C hook did not compile, so the slower Python hook is used:\n{error}")
            return False
        return True
