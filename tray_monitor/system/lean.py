"""Keeps out of the long-running app what its libraries load on import and it never uses."""

import importlib
import ssl
import sys


def import_leanly() -> None:
    """Call it before anything imports aiohttp or Pillow, and before any thread starts."""
    # The icons need no font. Pillow takes this for a build without FreeType.
    sys.modules.setdefault("PIL._imagingft", None)  # type: ignore[arg-type]
    # aiohttp reads every trusted certificate into two default contexts. Left empty, they trust nobody, and each of
    # our connections brings the system's own trust instead: see outbound.py.
    loaders = ("load_default_certs", "set_default_verify_paths")
    originals = {name: getattr(ssl.SSLContext, name) for name in loaders}
    try:
        for name in loaders:
            setattr(ssl.SSLContext, name, lambda *_: None)
        importlib.import_module("aiohttp")
    finally:
        for name, original in originals.items():
            setattr(ssl.SSLContext, name, original)
