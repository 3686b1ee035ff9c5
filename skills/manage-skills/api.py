"""The size of the long-term memory, for this skill and others."""

from typing import Any

from arc import Context, Table, keys, text

MEMORY = "memory/MEMORY.md"


class Options(Table):
    memory_lines = keys.integer(80, "MEMORY.md is consolidated when it has more lines than this.", 1)
    memory_tokens = keys.integer(2000, "Or more tokens than this, however long its lines are.", 1)
    retry_after = keys.duration("7d", "The wait after a consolidation that left it too large.")


def memory_size(ctx: Context) -> dict[str, Any]:
    """Its lines, words, bytes and tokens, the two limits, and whether it is `over` one."""
    options, file = ctx.options(Options), ctx.home / MEMORY
    data = file.read_bytes() if file.is_file() else b""
    content = text.decode(data)
    lines, tokens = len(content.splitlines()), text.estimate_tokens(content)
    return {
        "lines": lines,
        "words": len(content.split()),
        "bytes": len(data),
        "tokens": tokens,
        "max_lines": options.memory_lines,
        "max_tokens": options.memory_tokens,
        "over": lines > options.memory_lines or tokens > options.memory_tokens,
    }
