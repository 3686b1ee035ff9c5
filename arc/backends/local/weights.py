"""Finds the GGUF file for a model's name, downloading and converting it once."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from arc.backends.events import Pulse
from arc.backends.local.pulses import Say
from arc.errors import UsageError

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*((/\w[\w.-]*)+\.gguf)?")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "arc" / "models"


def gguf_path(model_name: str, say: Say = lambda pulse: None) -> Path:
    """The file for a Hugging Face name, a folder or a .gguf file. Blocks, and tells `say` of its progress."""
    # A relative path is meant from the home, whichever workspace the run has.
    home = Path(os.environ.get("ARC_HOME", ""))
    target, given = place_of(model_name, home), home / os.path.expanduser(model_name)
    if given.is_dir():
        return _once(target, lambda scratch: _convert(given.resolve(), scratch, say), say)
    return _once(target, lambda scratch: _download(model_name, scratch, say), say)


def place_of(model_name: str, home: Path) -> Path:
    """Where the model's file is, or will be."""
    given = home / os.path.expanduser(model_name)
    if given.is_file():
        return given.resolve()
    if given.is_dir():
        return _place_for_folder(given.resolve())
    if not _HUB_NAME.fullmatch(model_name):
        raise UsageError(
            f"{model_name!r} is no file, folder or Hugging Face name (OWNER/MODEL). Correct model.name."
        )
    return cache_folder() / f"{model_name.replace('/', '--').removesuffix('.gguf')}.gguf"


def _place_for_folder(folder: Path) -> Path:
    ready = sorted(folder.glob("*.gguf"))
    if len(ready) > 1:
        raise UsageError(f"{folder} holds several .gguf files. Set model.name to one of them.")
    if ready:
        return ready[0]
    files = [(file.name, file.stat()) for file in sorted(folder.iterdir()) if file.is_file()]
    state = repr((folder, [(name, found.st_size, found.st_mtime_ns) for name, found in files]))
    return cache_folder() / f"{folder.name}-{hashlib.sha256(state.encode()).hexdigest()[:12]}.gguf"


def _once(target: Path, make: Callable[[Path], Path], say: Say) -> Path:
    """`target`, made in a scratch folder and moved into place whole, by one process at a time."""
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with _locked(target.with_suffix(".lock"), say):
        if not target.exists():
            scratch = target.with_suffix(".partial")
            scratch.mkdir(exist_ok=True)
            try:
                made = make(scratch)
            except UsageError:
                shutil.rmtree(scratch)
                raise
            with made.open("rb+") as file:
                os.fsync(file.fileno())
            made.replace(target)
            shutil.rmtree(scratch)
    return target


@contextmanager
def _locked(path: Path, say: Say) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say(Pulse("Waiting for another process that is fetching this model"))
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _download(name: str, scratch: Path, say: Say) -> Path:
    from arc.backends.local import convert, hub

    # Whole files are kept for the next try, but the hub's client never goes back to a broken one.
    for broken in scratch.rglob("*.incomplete"):
        broken.unlink()
    repository, descriptions, weights = hub.files_of(name)
    for file in descriptions:
        hub.download(repository, file, scratch, lambda received: None)
    ready = weights[0].endswith(".gguf")
    if not ready:
        convert.check_supported(scratch)
    sizes = {file: hub.size_of(repository, file) for file in weights}
    total, done = sum(sizes.values()), 0
    absent = sum(size for file, size in sizes.items() if not (scratch / file).exists())
    _need_room(scratch, absent + (0 if ready else total * 6 // 10))
    say(
        Pulse(
            f"The model {name} is a download of {_size(total)}, needed once. It is kept in {scratch.parent}"
        )
    )

    def advance(received: int) -> None:
        say(Pulse(f"Downloading {_size(total)}", min(100 * (done + received) // max(total, 1), 100)))

    for file, size in sizes.items():
        hub.download(repository, file, scratch, advance)
        done += size
    return scratch / weights[0] if ready else _convert(scratch, scratch, say)


def _convert(folder: Path, scratch: Path, say: Say) -> Path:
    from arc.backends.local.convert import convert

    made = scratch / "converted.gguf"
    convert(folder, made, lambda share: say(Pulse("Converting", int(100 * share))))
    return made


def _need_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise UsageError(
            f"The model needs {_size(needed)} in {folder.parent}, which has {_size(free)} free."
            " Make room, or set XDG_CACHE_HOME."
        )


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{max(count / 1e6, 1):.0f} MB"
