"""A running command of the model's shell: ending it, and telling whether it has read outside text."""

import os
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from arc.access import marking
from arc.app import App
from arc.store import marks

if TYPE_CHECKING:
    from arc.access.opened import Opened

STOP_SECONDS = 10
_STOPPED = b"[This command was ended, because outside text reached the run meanwhile. Run it again.]\n"
# Until a run is marked nobody has had the chance to turn it, so its commands can be taken at their word.
_DOWNLOADS = re.compile(
    r"(^|[;&|(`\n])\s*(gh|(timeout \S+ )?(curl|wget|lynx|w3m))\s(?![^;&|\n]*(localhost|127\.0\.0\.1)[:/\s])"
    r"|\b(urlopen|urlretrieve|get|fetch|clone)\b[^;\n]{0,200}https?://(?!localhost|127\.0\.0\.1)"
)


class Shell:
    def __init__(self, connection: socket.socket, command: str) -> None:
        self.ended = threading.Event()
        self._connection, self._command = connection, command
        self._is_watched = False
        self._opened: Opened | None = None

    def watch(self, app: App) -> None:
        self._is_watched = True
        if folders := set(_folders_with_outside_text(app)):
            from arc.access.opened import Opened

            with suppress(OSError):
                self._opened = Opened(folders)

    def has_read(self, app: App) -> str | None:
        """What outside text it has read so far, if any."""
        if not self._is_watched:
            return None
        if app.settings.trust.strict and self.ended.is_set() and _DOWNLOADS.search(self._command):
            return "what its shell fetched from the network"
        if self._opened is None:
            return self._names_outside_text(app)
        try:
            found = next((path for path in set(self._opened.files()) if marking.is_outside(app, path)), None)
        except OSError:
            return "one of the many files that its shell read"
        if found:
            return f"the file {marking.key_of(app, found)}"
        # Its files would lose their marks. Attachments come and go with other runs, and can't be moved.
        moved = (each for each in self._opened.moved_folders() if marking.ATTACHMENTS not in each.parts)
        return next((f"the folder {marking.key_of(app, each)}, which it moved" for each in moved), None)

    def _names_outside_text(self, app: App) -> str | None:
        """Guess from the command's words, for a system that can't say what a program opens."""
        for folder in _folders_with_outside_text(app):
            if folder.name in self._command:
                return f"a file in {marking.key_of(app, folder)}"
        return None

    def stop(self) -> None:
        with suppress(OSError):
            if not self.ended.is_set():
                self._connection.sendall(_STOPPED)
                self.ended.wait(STOP_SECONDS)

    def close(self) -> None:
        if self._opened:
            self._opened.close()


def _folders_with_outside_text(app: App) -> Iterator[Path]:
    keys = set(map(os.path.dirname, marks.files(app.db)))
    tops = marking.outside_folders(app)
    if app.home.root != app.home.origin and marking.running_in_place(app):
        tops += marking.OPEN_FOLDERS
    for home in {app.home.root, app.home.origin}:
        yield from (home / key for key in keys)
        for top in tops:
            yield from (Path(folder) for folder, _, _ in os.walk(home / top))
