"""Reading the fields of a stream in which any value may be absent or of another type."""

from typing import Any

from arc.text import storable

Record = dict[str, Any]


def record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: object) -> str:
    return storable(value) if isinstance(value, str) else ""


def amount(value: object) -> float | None:
    """A number that can be a count, a price or a time."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value < 1e14 else None


def content_text(content: object) -> str:
    """The words of a message or tool result; a block of another kind, like an image, is only named."""
    blocks = (text(block.get("text")) or f"[{text(block.get('type'))}]" for block in records(content))
    return text(content) or "\n".join(blocks)
