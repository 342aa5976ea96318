"""The stand-in's wsl.exe: hands its arguments and input to `stand_in.Wsl`. It also runs on Python for Windows."""

import _socket
import marshal
import os
import sys

port, _own_path, *arguments = sys.argv[1:]
connection = _socket.socket()
connection.connect(("127.0.0.1", int(port)))
connection.sendall(marshal.dumps((arguments, sys.stdin.buffer.read(), os.environ.get("WSL_UTF8"))))
connection.shutdown(_socket.SHUT_WR)
code, stdout, stderr = marshal.loads(b"".join(iter(lambda: connection.recv(65536), b"")))
sys.stdout.buffer.write(stdout)
sys.stderr.buffer.write(stderr)
sys.exit(code)
