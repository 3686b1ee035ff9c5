"""Where it is unknown what a shell opened, outside text counts as read."""

import ctypes
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from arc.access import marking
from arc.run.shells import Shell


@contextmanager
def watched(home, command):
    """Gives a function that says what the command has read."""
    home.write("inbox/letter.txt", "Dear Sir")
    home.configure(trust={"outside": ["inbox"]})
    with home.app() as app, closing(Shell(None, command)) as shell:
        shell.watch(app)
        yield lambda: shell.has_read(app)


@pytest.mark.parametrize(("command", "read"), [("cat inbox/*", "a file in inbox"), ("cat notes.txt", None)])
def test_without_inotify_the_commands_words_decide(home, monkeypatch, command, read):
    monkeypatch.setattr(ctypes, "CDLL", lambda *_, **__: object())
    with watched(home, command) as has_read:
        assert has_read() == read


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_a_flood_of_harmless_files_hides_no_letter(home):
    home.write("reports/theirs.md", "Text")
    harmless = [home.write(f"reports/{name}.md", "Mine") for name in "ab"]
    with home.app() as app:
        marking.mark_files(app, None, ["reports/theirs.md"])
    with watched(home, "make") as has_read:
        harmless[0].read_text()
        assert has_read() is None
        for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 1):
            harmless[number % 2].open("rb", buffering=0).close()
        home.read("inbox/letter.txt")
        assert has_read() == "one of the many files that its shell read"
