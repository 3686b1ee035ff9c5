"""Text at Arc's edges: reading files as people save them, and keeping foreign text inert."""

import os
import re
from pathlib import Path

from arc.charsets import decode as decode
from arc.charsets import decode_body as decode_body
from arc.charsets import decode_likeliest
from arc.errors import UsageError

# Control characters but tab and newline, and the marks that reverse the direction of text.
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def read_text(path: Path, limit: int) -> str:
    """A file that a person may have saved, refused if it has more than `limit` bytes."""
    return decode_likeliest(read_bytes(path, limit))


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, refused if it has more than `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from error
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit:,} bytes; shorten or split it.")
    return data


def from_html(html: str, *, links: bool = False, title: bool = True) -> str:
    """The text that a person sees. With `links`, each link's address follows its words."""
    from arc.markup import visible_text

    return visible_text(html, links=links, title=title)


def write_atomically(path: Path, data: bytes, mode: int = 0o644) -> None:
    """Replace `path` so that a crash leaves the old content or the new, never a part."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(
            os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, mode), "wb"
        ) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def storable(text: str) -> str:
    """`text` without NUL or lone surrogates, which neither a database nor a pipe takes."""
    return text.encode("utf-8", "replace").decode().replace("\0", "")


def printable(text: str) -> str:
    """`text` with terminal escapes and other control characters spelled out."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], storable(text.replace("\r\n", "\n")))


def one_line(text: str, limit: int = 200) -> str:
    """`text` as one printable line of at most `limit` characters."""
    return shorten(printable(" ".join(text[: limit * 20].split())), limit)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def keep_ends(text: str, limit: int, *, fences: bool = False) -> str:
    """The start and end of a long text, saying how much was left out. `fences` keeps those, beyond `limit`."""
    if len(text) <= limit:
        return text
    half = max(limit // 2 - 20, 1)
    start, end = fenced_ends(text, half, half) if fences else (text[:half], text[-half:])
    return f"{start}\n[{len(text) - 2 * half:,} characters left out]\n{end}"


def fence(text: str, label: str = "untrusted") -> str:
    """Wrap outside text for a prompt, in a tag that the text can't close."""
    inert = re.sub(rf"<(?=\s*/?\s*{label})", "&lt;", text, flags=re.IGNORECASE)
    return f"<{label}>\n{inert}\n</{label}>"


def fenced_ends(text: str, head: int, tail: int) -> tuple[str, str]:
    """The first `head` and the last `tail` characters. What was inside a fence stays inside one."""
    rest = len(text) - tail
    start, end = text[:head], text[rest:]
    for found in re.finditer(r"<untrusted>\n.*?</untrusted>", text, re.DOTALL):
        opening, closing = found.start() + len("<untrusted>\n"), found.end() - len("</untrusted>")
        if found.start() < head < found.end():
            start = text[: found.start()] + fence(text[opening : min(head, closing)])
        if found.start() < rest < found.end():
            end = fence(text[max(rest, opening) : closing].rstrip("\n")) + text[found.end() :]
    return start, end


def utf16_units(text: str) -> int:
    """The length of `text` as most messaging services count it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def estimate_tokens(text: str) -> int:
    """A cautious count that needs no tokenizer: 3.5 ASCII characters a token, one for any other."""
    plain = len(text.encode("ascii", "ignore"))
    return (plain * 2 + 6) // 7 + len(text) - plain
