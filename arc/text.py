"""Text at Arc's edges: reading files as people save them, and keeping foreign text inert."""

import codecs
import os
import re
from pathlib import Path

from arc.errors import UsageError

# Control characters but tab and newline, and the marks that reverse the direction of text.
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, with or without a byte order mark, as text with \\n line ends."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2] and data[:2] != b"\0\0":
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        # A few damaged bytes among real UTF-8 don't make the file Windows-1252.
        mostly_utf8 = not data.decode("utf-8", "ignore").isascii()
        text = data.decode(encoding or ("utf-8" if mostly_utf8 else "cp1252"), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int) -> str:
    """A file that a person may have saved, refused if it has more than `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from error
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit:,} bytes; shorten or split it.")
    return decode(data)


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


def keep_ends(text: str, limit: int) -> str:
    """The start and end of a long text, saying how much was left out."""
    if len(text) <= limit:
        return text
    half = max(limit // 2 - 20, 1)
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def fence(text: str, label: str = "untrusted") -> str:
    """Wrap outside text for a prompt, in a tag that the text can't close."""
    inert = re.sub(rf"<(?=\s*/?\s*{label})", "&lt;", text, flags=re.IGNORECASE)
    return f"<{label}>\n{inert}\n</{label}>"


def estimate_tokens(text: str) -> int:
    """A cautious count that needs no tokenizer: 3.5 ASCII characters a token, one for any other."""
    plain = len(text.encode("ascii", "ignore"))
    return (plain * 2 + 6) // 7 + len(text) - plain
