#!/usr/bin/env bash
# Builds dist/TrayMonitor-Setup-<version>.exe on Linux, under Wine. Arguments go to build.py.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
"$here/toolchain.sh"
exec "$here/wine/win-session" python3 "$here/build.py" "$@" </dev/null
