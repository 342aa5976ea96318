"""Runs under Windows Python: an editor with one window for each project, which starts the hook as Cursor does.

editor.py HOOK PROJECT...

Each line on stdin is a payload for the hook, or empty. The reply is a JSON object: the projects' `windows`, front
first, and the top left corner of the open `menu`, if there is one.
"""

import ctypes
import json
import queue
import subprocess
import sys
import threading
import tkinter

NEXT_WINDOW = 2
MENU_CLASS = "#32768"
user32 = ctypes.windll.user32


def front_to_back():
    title = ctypes.create_unicode_buffer(256)
    window = user32.GetTopWindow(None)
    while window:
        if user32.InternalGetWindowText(window, title, len(title)) and title.value.endswith(" - Cursor"):
            yield title.value.split(" - ")[1]
        window = user32.GetWindow(window, NEXT_WINDOW)


def menu_corner():
    menu, box = user32.FindWindowW(MENU_CLASS, None), (ctypes.c_long * 4)()
    return box[:2] if user32.IsWindowVisible(menu) and user32.GetWindowRect(menu, box) else None


def main(hook, *projects):
    root, lines = tkinter.Tk(), queue.Queue()
    root.withdraw()
    for index, project in enumerate(projects):
        window = tkinter.Toplevel(root)
        window.title(f"main.py - {project} - Cursor")
        window.geometry(f"400x300+{40 + 60 * index}+{40 + 60 * index}")
        window.update()

    def read():
        for line in sys.stdin.buffer:
            lines.put(line.strip())
        lines.put(None)

    def answer():
        while not lines.empty():
            if (payload := lines.get()) is None:
                root.destroy()
                return
            if payload:
                subprocess.run([hook, "--forward-hook", "cursor"], input=payload, capture_output=True, check=True)
            print(json.dumps({"windows": list(front_to_back()), "menu": menu_corner()}), flush=True)
        root.after(20, answer)

    threading.Thread(target=read, daemon=True).start()
    answer()
    root.mainloop()


if __name__ == "__main__":
    main(*sys.argv[1:])
