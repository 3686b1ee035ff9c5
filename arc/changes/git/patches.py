"""A patch as its reviewer reads it: no file hides another, and none hides its text by looking binary."""

import mmap
import re
from itertools import pairwise
from pathlib import Path

# No line of a file's content matches, because each begins with a space, a plus or a minus.
_FILE = re.compile(rb"^diff --git .*\n", re.MULTILINE)
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
# Compressed data has a control character in every ten bytes, and UTF-16 in every two.
_BYTES_PER_CONTROL = 20
# How far past its limit a patch is read. Finding the text in binary files takes about a second for this much.
_SEARCHED_BYTES = 4_000_000
_WORDS = re.compile(r"[^\x00-\x08\x0a-\x1f\x7f\ufffd]{12,}")
_BINARY = "[Binary: only the lines of text in it are shown, and longer stretches of text in the others]"


def shortened(patch: Path, limit: int) -> str:
    """The patch, with about `limit` bytes shared fairly among its files. Each keeps the line that names it."""
    if not patch.stat().st_size:
        return ""
    with patch.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
        spans = list(pairwise([*(found.start() for found in _FILE.finditer(whole)), len(whole)]))
        most = _share([end - start for start, end in spans], limit + _SEARCHED_BYTES)
        files = []
        for start, end in spans:
            cut = min(end, max(start + most, whole.find(b"\n", start) + 1))
            files.append((_legible(whole[start:cut]), end - cut))
    share = _share([len(part) for part, _ in files], limit)
    return "".join(_shown(part, share, unread) for part, unread in files)


def _shown(part: bytes, share: int, unread: int) -> str:
    """The start of one file's patch, and a count of the rest. `unread` more bytes come after `part`."""
    kept = part[: max(share, part.find(b"\n") + 1)]
    text = kept.decode(errors="replace")
    if left_out := len(part) - len(kept) + unread:
        return text.removesuffix("\n") + f"\n[{left_out:,} bytes left out]\n"
    return text


def _legible(part: bytes) -> bytes:
    """One file's patch without NUL bytes. A shell runs the lines of text in a file, whatever else it holds."""
    if b"\0" not in part:
        return part
    controls = len(part) - len(part.translate(None, _CONTROLS))
    if controls * _BYTES_PER_CONTROL < len(part):
        return re.sub(b"[%s]" % _CONTROLS, lambda found: b"\\x%02x" % found[0][0], part)
    heading, _, hunks = part.replace(b"\0", b"").decode(errors="replace").partition("\n@@")
    lines = map(_text_in, f"@@{hunks}".replace("\r\n", "\n").split("\n"))
    return "\n".join([heading, _BINARY, *filter(None, lines), ""]).encode()


def _text_in(line: str) -> str:
    if "\ufffd" not in line and line.expandtabs().isprintable():
        return line
    words = [each for each in _WORDS.findall(line, 1) if each.expandtabs().isprintable()]
    return line[0] + " … ".join(words) if words else ""


def _share(sizes: list[int], limit: int) -> int:
    """The most that one file may take, once the smaller ones have had all they need."""
    for done, size in enumerate(sorted(sizes)):
        share = limit // (len(sizes) - done)
        if size > share:
            return share
        limit -= size
    return max(sizes, default=0)
