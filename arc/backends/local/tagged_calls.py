"""Tool calls that stand in a message's text, as JSON between <tool_call> tags."""

import json
from collections.abc import Sequence
from typing import Any

from arc.backends.loop import RawCall, Reply
from arc.backends.request import Tool


def grammar(tools: Sequence[Tool]) -> str:
    """For llguidance: a reply that is one call of one of these tools."""
    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    schema = json.dumps({"anyOf": [_schema(tool) for tool in tools], "x-guidance": spacing})
    return f'%llguidance {{}}\nstart: "<tool_call>\\n" call "\\n</tool_call>"\ncall: %json {schema}'


def _schema(tool: Tool) -> dict[str, Any]:
    # Another program's schema may use what the engine can't compile.
    arguments = {"type": "object"} if tool.checks_itself else tool.schema
    fields = {"name": {"const": tool.name}, "arguments": arguments}
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def written_out(message: dict[str, Any]) -> dict[str, Any]:
    """An earlier message, with its calls or its result in the tags that the model knows."""
    text = message["content"]
    if message["role"] == "tool":
        text = f"<tool_response>\n{text}\n</tool_response>"
    for call in message.get("tool_calls", ()):
        name, arguments = json.dumps(call["function"]["name"]), call["function"]["arguments"]
        text += f'\n<tool_call>\n{{"name": {name}, "arguments": {arguments}}}\n</tool_call>'
    return {"role": message["role"], "content": text}


def taken_out(reply: Reply) -> Reply:
    """The reply, with the call that `grammar` has made it write as a real one."""
    if reply.reason != "done":
        return reply
    # Only the outer tags count: an argument may hold any text.
    written = reply.text.strip().removeprefix("<tool_call>").removesuffix("</tool_call>")
    try:
        found = json.loads(written, strict=False)
        call = RawCall("", str(found["name"]), json.dumps(found["arguments"]))
    except (ValueError, LookupError, TypeError, RecursionError):
        return reply
    return Reply("done", calls=[call])
