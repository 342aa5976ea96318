name: Windows

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: windows-2022
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python dev.py test
      - run: python dev.py test -m slow
        if: ${{ !cancelled() }}

  installer:
    # This image comes with MinGW and Inno Setup 6.
    runs-on: windows-2022
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build
        run: python installer/build.py
      - name: Install, send a prompt, upgrade and uninstall
        shell: pwsh
        run: ./.github/try-installer.ps1 -Shells pwsh, powershell
      - uses: actions/upload-artifact@v4
        with:
          name: installer
          path: dist/TrayMonitor-Setup-*.exe
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs
          path: |
            ~/AppData/Local/Temp/*Log*.txt
            ~/AppData/Local/TrayMonitor/logs/
