"""Keeps the engine's reading of the rules and tools on disk. On two cores that saves a minute a run."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx2

from arc.backends.local.weights import cache_folder

# A reading of no more new tokens than this is not worth storing.
_FEW_TOKENS = 50


def folder() -> Path:
    """It holds SOUL.md and the memory in another form, so it is private."""
    path = cache_folder() / "prompt"
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def read_ahead(socket: str, key: str, model: Path, read: Callable[[], int]) -> None:
    """Restore what was kept for `model`, call `read`, which counts its new tokens, and keep the result.

    The engine reuses only as much as matches a prompt token for token, and a file that it can't read or
    write costs only time.
    """
    found = model.stat()
    kept = hashlib.sha256(repr((model, found.st_size, found.st_mtime_ns)).encode()).hexdigest()[:12]
    transport, headers = httpx2.HTTPTransport(uds=socket), {"authorization": f"Bearer {key}"}
    with httpx2.Client(transport=transport, headers=headers, timeout=None) as client:

        def order(action: str, name: str) -> bool:
            try:
                return client.post(
                    f"http://engine/slots/0?action={action}", json={"filename": name}
                ).is_success
            except httpx2.TransportError:
                return False

        order("restore", kept)
        if read() <= _FEW_TOKENS:
            return
        for old in folder().iterdir():
            old.unlink(missing_ok=True)
        scratch = f"{kept}-{os.getpid()}"
        if order("save", scratch):
            with suppress(FileNotFoundError):  # another run has just cleared the folder for its own
                (folder() / scratch).replace(folder() / kept)
