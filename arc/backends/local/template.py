"""What a model's chat template says about its training with tools."""

import mmap
import re
import struct
from pathlib import Path

# The key as a GGUF header stores it: its length, its name, and the type of its value, a string.
_NAME = b"tokenizer.chat_template"
_KEY = struct.pack("<Q", len(_NAME)) + _NAME + struct.pack("<I", 8)
_HEADER_BYTES = 64_000_000


def of(file: Path) -> str:
    """The template in a GGUF file, or nothing. gguf's own reader would take seconds over the vocabulary."""
    if not file.stat().st_size:
        return ""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = data.find(_KEY, 0, _HEADER_BYTES)
        if found < 0:
            return ""
        start = found + len(_KEY) + 8
        length = int.from_bytes(data[start - 8 : start], "little")
        return data[start : start + min(length, _HEADER_BYTES)].decode(errors="replace")


def offers_tools(template: str) -> bool:
    """Whether its logic uses the variable `tools`."""
    return re.search(r"\{[%{][^}]*\btools\b", template) is not None


def leaves_calls_as_text(template: str) -> bool:
    """Whether it asks for calls in tags but has no place for them in a message, so the engine finds none."""
    return "<tool_call>" in template and "tool_calls" not in template
