"""Telling text from other files, and reading the text of PDF and Word files."""

import io
import re
from typing import TYPE_CHECKING

from arc import charsets
from arc.errors import ArcError
from arc.text import decode, one_line, storable

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from pypdf import PdfReader

__all__ = ["kind_of", "text_of"]

TEXT, PDF, WORD, IMAGE, BINARY = "text", "PDF", "Word", "image", "binary"
MAX_PAGES = 2000
MAX_UNPACKED_BYTES = 50_000_000
NO_TEXT = "[No text: it is blank, or a picture.]"

_SAMPLE_BYTES = 65_536
_PDF = rb"(?:\xef\xbb\xbf)?\s{0,64}%PDF-\d"
_IMAGE = rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0|....ftypavif"
_WORD_PART = r"word/(document|footnotes|endnotes|comments|header|footer)\d*\.xml"
# What stands for an element and all in it. A Fallback repeats a text box for older programs.
_WORD_SIGNS = {
    "tab": "\t",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
    "numPr": "- ",
    **dict.fromkeys(("del", "moveFrom", "tabs", "pPrChange", "Fallback"), ""),
}
# Control characters that no text has. Logs have bells, backspaces and escapes, and old files end with ^Z.
_CONTROL = "[\x00-\x06\x0e-\x19\x1c-\x1f]"


def kind_of(data: bytes) -> str:
    """One of text, PDF, Word, image and binary, by the content alone."""
    if re.match(_PDF, data):
        return PDF
    if re.match(_IMAGE, data, re.DOTALL):
        return IMAGE
    if data.startswith(b"PK\x03\x04"):
        return WORD if re.search(rb"word/document\d*\.xml", data) else BINARY
    sample = decode(data[:_SAMPLE_BYTES])
    # Noise that is read as UTF-16 has few control characters, but many that are private or unassigned.
    odd = len(re.findall(_CONTROL, sample))
    if b"\0" in data[:_SAMPLE_BYTES]:
        odd += len(re.findall("[\ue000-\uf8ff\ufffd]", sample))
    return BINARY if "\0" in sample or odd > max(len(sample) // 100, 1) else TEXT


def text_of(data: bytes, name: str = "The file") -> str:
    """The text of a text, PDF or Word file. Any other is an ArcError that calls it `name`."""
    kind = kind_of(data)
    if kind == TEXT:
        return charsets.decode_likeliest(data)
    if kind == IMAGE:
        raise ArcError(f"{name} is an image, not text.")
    if kind == BINARY:
        advice = (
            " If it is an old Word file, save it as .docx." if data.startswith(b"\xd0\xcf\x11\xe0") else ""
        )
        raise ArcError(f"{name} is not a text file, a PDF or a .docx.{advice}")
    try:
        return storable(_pdf_text(data, name) if kind == PDF else _word_text(data, name))
    except ArcError:
        raise
    except Exception as error:
        # A damaged file fails in these libraries with an error of any class.
        raise ArcError(f"{name} is a {kind} file that can't be read: {one_line(str(error))}") from None


def open_pdf(data: bytes, name: str) -> "PdfReader":
    import logging

    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = PdfReader(io.BytesIO(data))
    # Many are locked only against changes, and open with no password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise ArcError(f"{name} is a PDF that needs a password; save a copy without one.")
    return reader


def _pdf_text(data: bytes, name: str) -> str:
    reader = open_pdf(data, name)
    total, parts = len(reader.pages), []
    for number, page in enumerate(reader.pages[:MAX_PAGES], 1):
        parts.append(f"[Page {number} of {total}]\n{page.extract_text().strip() or NO_TEXT}")
    if total > MAX_PAGES:
        parts.append(f"[The pages after {MAX_PAGES} are left out.]")
    if filled := {
        key: value for key, field in (reader.get_fields() or {}).items() if (value := field.get("/V"))
    }:
        parts.append("[Form fields]\n" + "\n".join(f"{key}: {value}" for key, value in filled.items()))
    return "\n\n".join(parts)


def _word_text(data: bytes, name: str) -> str:
    """The body, and then the notes, comments, headers and footers."""
    import zipfile
    from xml.etree.ElementTree import fromstring

    sections = []
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        parts = [entry for entry in packed.infolist() if re.fullmatch(_WORD_PART, entry.filename)]
        if sum(entry.file_size for entry in parts) > MAX_UNPACKED_BYTES:
            raise ArcError(f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes.")
        for entry in sorted(parts, key=lambda entry: "document" not in entry.filename):
            text = _words_in(fromstring(packed.read(entry))).strip()
            part = entry.filename.removeprefix("word/").removesuffix(".xml").rstrip("0123456789")
            if text:
                sections.append(text if part == "document" else f"[{part.capitalize()}]\n{text}")
    return "\n\n".join(dict.fromkeys(sections))


def _words_in(element: "Element") -> str:
    """As it reads with its tracked changes accepted: a line for each paragraph, and for each row of a table."""
    tag = element.tag.rpartition("}")[2]
    if tag == "t":
        return element.text or ""
    if tag in _WORD_SIGNS:
        return _WORD_SIGNS[tag]
    if tag == "tr":
        cells = (
            " ".join(_words_in(cell).split()) for cell in element if not cell.tag.endswith(("Pr", "PrEx"))
        )
        return " | ".join(cells) + "\n"
    return "".join(map(_words_in, element)) + "\n" * (tag == "p")
