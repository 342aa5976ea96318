"""A stand-in for WSL, after its documentation: wsl.exe, wslpath, interop and the share. It is not WSL.

A distribution is a scratch home on this machine, and its commands run in the real /bin/sh.
"""

import marshal
import shlex
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

CLIENT = Path(__file__).with_name("wsl_exe.py")
# wsl.exe speaks the user's language.
HEADING = "Linux 用 Windows サブシステム ディストリビューション:"
NO_SUCH_NAME = "指定された名前のディストリビューションはありません。"
FAILURE = "致命的なエラーです。\r\nエラー コード: Wsl/Service/E_UNEXPECTED"


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Distribution:
    def __init__(self, name, folder, share):
        self.name = name
        self.running = False
        self.starts = 0
        self.home = folder / "home"
        self.share = share
        self._folder = folder
        self.home.mkdir(parents=True)
        (share / "etc").mkdir(parents=True)
        seen_from_windows = share / self.home.relative_to("/")
        seen_from_windows.parent.mkdir(parents=True)
        seen_from_windows.symlink_to(self.home)

    def mount(self, root, windows_share, hook_name, hook_words):
        """Mount the drives under `root`, or not at all. The hook is what `hook_words` start."""
        drives = self._folder / (root or "unmounted")
        self.drives, self.hook = drives, drives / "c/Users/o'b 한 user/bin" / hook_name
        answers = {"-w /": windows_share}
        if root:
            answers |= {"-u C:\\": f"{drives}/c/", "-u *": str(self.hook.parent)}
        patterns = {question: shlex.quote(question).replace("*", "'*'") for question in answers}
        cases = "".join(f"{patterns[each]}) printf '%s\\n' {shlex.quote(answers[each])};;\n" for each in answers)
        script(self._folder / "bin/wslpath", f'case "$*" in\n{cases}*) exit 1;;\nesac')
        # Interop: only the variables that WSLENV names cross to Windows.
        crossing = 'for name in $(echo "$WSLENV" | tr : " "); do env | grep "^$name="; done'
        script(self.hook, f'exec env -i $({crossing}) {shlex.join(hook_words)} "$@"')

    def lose_interop(self):
        """The kernel no longer knows the format, so a shell tries it as a script, and finds a syntax error."""
        self.hook.write_bytes(b"MZ\x90 This program cannot be run in DOS mode.\r\n(\n")

    def start(self):
        self.starts += not self.running
        self.running = True

    def run(self, words, stdin=b"", env=None):
        self.start()
        usual = {"HOME": str(self.home), "PATH": f"{self._folder}/bin:/usr/bin:/bin", "SHELL": "/bin/sh"}
        return subprocess.run(words, input=stdin, capture_output=True, cwd=self.home, env=usual | (env or {}))


class Wsl:
    def __init__(self):
        self.distributions = {}
        self.calls = []
        self.broken = False
        wsl = self

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                self.wfile.write(marshal.dumps(wsl._answer(*marshal.loads(self.rfile.read()))))

        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def install_program(self, path):
        script(path, f'exec {shlex.join([sys.executable, "-IS", str(CLIENT), str(self.port)])} "$0" "$@"')

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, arguments, stdin, utf8):
        def say(code, *lines):
            return code, "".join(f"{line}\r\n" for line in lines).encode("utf-8" if utf8 == "1" else "utf-16-le"), b""

        self.calls.append(arguments)
        match arguments:
            case _ if self.broken:
                return say(255, FAILURE)
            case ["--list", *options]:
                names = [
                    each.name for each in self.distributions.values() if each.running or "--running" not in options
                ]
                return say(0, *names) if "--quiet" in options else say(0, HEADING, *names)
            case ["--distribution", name, "--exec", *words] if name in self.distributions:
                run = self.distributions[name].run(words, stdin)
                return run.returncode, run.stdout, run.stderr
        return say(255, NO_SUCH_NAME)
