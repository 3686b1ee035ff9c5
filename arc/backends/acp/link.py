"""The agent's process and the connection to it. What it says goes into an inbox, in the order in which it came."""

import asyncio
import json
import queue
import subprocess
import threading
from collections.abc import Mapping
from concurrent import futures
from contextlib import suppress
from typing import Any, NamedTuple

from acp import RequestError
from acp.connection import Connection
from acp.meta import AGENT_METHODS, CLIENT_METHODS
from pydantic import BaseModel

from arc import pipes, processes
from arc.backends.acp import permissions
from arc.backends.claude.fields import record

_LOG_BYTES = 20_000
_CANCEL_SECONDS = 1.0


class Notice(NamedTuple):
    method: str
    params: dict[str, Any]


class Asked(NamedTuple):
    """The agent asked leave for a call, and has had its answer."""

    call: dict[str, Any]
    allowed: bool


class Answer(NamedTuple):
    result: dict[str, Any]
    error: RequestError | None = None


class Exited(NamedTuple):
    code: int


class Link:
    """It is the connection's transport too, because the package's own would hold a line of any length."""

    def __init__(
        self,
        words: list[str],
        folder: str,
        environment: Mapping[str, str],
        inbox: "queue.Queue[object]",
        judge: permissions.Judge,
    ) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            words, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
        )
        assert self._process.stderr
        self.log = pipes.Pipe(self._process.stderr.fileno(), _LOG_BYTES)
        self._family = processes.Family("", processes.identity(self._process.pid))
        self._inbox, self._judge = inbox, judge
        self._asked: futures.Future[None] | None = None
        self._is_cancelled = False
        self._received: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._connection = asyncio.run_coroutine_threadsafe(self._connect(), self._loop).result()
        threading.Thread(target=self._read, daemon=True).start()

    def ask(self, method: str, params: BaseModel | dict[str, Any]) -> None:
        """Its `Answer` comes by the inbox."""
        if isinstance(params, BaseModel):
            params = params.model_dump(mode="json", by_alias=True, exclude_none=True)
        self._asked = asyncio.run_coroutine_threadsafe(self._ask(method, params), self._loop)

    def cancel(self, session_id: str) -> None:
        """Tell the agent to stop what it was asked, if it is still at it, and give it a moment to do so."""
        if self._asked is None or self._asked.done():
            return
        self._is_cancelled = True
        sent = self._connection.send_notification(AGENT_METHODS["session_cancel"], {"sessionId": session_id})
        asyncio.run_coroutine_threadsafe(sent, self._loop)
        futures.wait([self._asked], _CANCEL_SECONDS)

    def kill(self) -> None:
        """End the agent and its descendants. The dispatcher ends whatever else is left of a run."""
        self._family.end(grace=0)

    async def send(self, message: dict[str, Any]) -> None:
        await asyncio.to_thread(self._write, json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        message = await self._received.get()
        if message is None:
            # Its last words are still on their way to the inbox.
            self._loop.call_later(0.05, self._inbox.put, Exited(self._process.returncode))
        return message

    async def close(self) -> None:
        self.kill()

    async def _connect(self) -> Connection:
        return Connection(self._handle, self)

    async def _ask(self, method: str, params: dict[str, Any]) -> None:
        try:
            answer = Answer(record(await self._connection.send_request(method, params)))
        except RequestError as error:
            answer = Answer({}, error)
        except ConnectionError:
            # `Exited` follows.
            return
        # Each notice is handled by a task of its own, and those that came before the answer may not have run yet.
        await asyncio.sleep(0)
        self._inbox.put(answer)

    async def _handle(self, method: str, params: Any, is_notice: bool) -> object:
        """Each request is answered at once: an agent waits for ever for an answer that doesn't come."""
        if is_notice:
            self._judge.hear(record(record(params).get("update")))
            self._inbox.put(Notice(method, record(params)))
            return None
        if method != CLIENT_METHODS["session_request_permission"]:
            raise RequestError.method_not_found(method)
        call = record(record(params).get("toolCall"))
        allowed = not self._is_cancelled and self._judge.allows(call)
        self._inbox.put(Asked(call, allowed))
        return permissions.answer(record(params).get("options"), allowed)

    def _write(self, data: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(data)
            self._process.stdin.flush()

    def _read(self) -> None:
        for line in pipes.lines(pipes.output(self._process, self.log)):
            # Agents print banners and logs between their messages.
            with suppress(ValueError, RecursionError):
                message = record(json.loads(line.decode(errors="replace")))
                if message and isinstance(message.get("id"), int | str | None):
                    self._loop.call_soon_threadsafe(self._received.put_nowait, message)
        self._loop.call_soon_threadsafe(self._received.put_nowait, None)
