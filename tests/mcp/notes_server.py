"""An MCP server made with the official SDK: on stdio, or on the listening socket whose descriptor is given."""

import os
import subprocess
import sys

import anyio
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("notes")


@server.tool()
def add(a: int, b: int) -> str:
    """Add two numbers."""
    return f"the sum is {a + b}"


@server.tool(name="who.am/i")
def whoami(ctx: Context) -> str:
    """Say what this server was given."""
    request = ctx.request_context.request
    token = request.headers["authorization"] if request else os.environ["TOKEN"]
    return f"token {token}, backwards {token[::-1]}; variables {sorted(os.environ)}"


@server.tool()
def spawn() -> str:
    """Leave a process behind."""
    child = subprocess.Popen(["sleep", "100"], start_new_session=True, stdout=subprocess.DEVNULL)
    return f"pids {os.getpid()} {child.pid} end"


@server.tool()
async def hang() -> str:
    """Never answer."""
    await anyio.sleep_forever()


@server.tool()
def die() -> str:
    """End the server."""
    os._exit(3)


if len(sys.argv) > 1:
    import uvicorn

    uvicorn.run(server.streamable_http_app(), fd=int(sys.argv[1]), log_level="error")
else:
    server.run()
