"""One run on an agent: starting it in its sandbox, opening a session, and following its turn."""

import os
import queue
import re
import shutil
import signal
import threading
import time
from collections.abc import Generator, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, schema
from acp.meta import AGENT_METHODS, CLIENT_METHODS
from pydantic import BaseModel

from arc import clock
from arc.access.confinement import BROKER_VARIABLE, TOKEN_VARIABLE
from arc.backends.acp import agents, endings, program
from arc.backends.acp.lease import Lease
from arc.backends.acp.link import Answer, Asked, Exited, Link, Notice
from arc.backends.acp.loan import Loan, Step
from arc.backends.acp.permissions import Judge
from arc.backends.acp.turn import Turn
from arc.backends.claude.fields import record
from arc.backends.events import End, Event, Pulse, ToolCall
from arc.backends.gate import Gate
from arc.backends.mcp.relay import OWN_SERVER
from arc.backends.outages import Stop, outage
from arc.backends.request import Request, Tools
from arc.errors import DeniedError
from arc.shell import describe_exit
from arc.store.outcomes import Outcome
from arc.text import keep_ends, one_line, storable

START_SECONDS = 120
_MOST_STEPS = 500
_POLL_SECONDS = 0.5
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_STORY_CHARACTERS = 100_000
_PREFACE = (
    "Your workspace is {workspace}. Work with the tools of the MCP server `{server}`, whose relative paths start "
    "there; its tool `arc` runs the `arc` commands named below. Your own shell, web tools and timers are not allowed."
)
_BARE = "The folder that you were started in is not the workspace, and your own file and patch tools don't reach it."
_GOING_ON = (
    "You have begun this task, and were started anew with narrower rights when outside text reached you. "
    "Go on from your steps so far, and don't do them again:"
)


class _NarrowedError(Exception):
    """The run was marked, so the agent's process has been ended: it could write more than it may now."""


def events(request: Request, tools: Tools) -> Iterator[Event]:
    yield from _Session(request, tools).run()


class _Session:
    def __init__(self, request: Request, tools: Tools) -> None:
        self._request, self._agent = request, agents.recognise(request.command)
        self._gate = Gate(request.gate_address, request.gate_key, request.access)
        self._inbox: queue.Queue[object] = queue.Queue()
        self._loan = Loan(request, tools, self._inbox)
        self._judge = Judge(self._loan.names, own_tools=self._agent is None)
        self._turn = Turn(self._judge)
        self._narrowed = threading.Event()
        self._began = self._pulsed = time.monotonic()
        self._id: str | None = None

    def run(self) -> Iterator[Event]:
        signal.signal(signal.SIGTERM, self._cancel_and_exit)
        try:
            try:
                yield from self._converse([])
            except _NarrowedError:
                self._narrowed.clear()
                yield from self._turn.interrupt()
                story = keep_ends("\n\n".join(self._turn.story()), _STORY_CHARACTERS)
                yield from self._converse([_GOING_ON, story])
        except Stop as stop:
            yield from self._turn.break_off(stop.end)
        except DeniedError as error:
            yield End(Outcome.DENIED, str(error))

    def _converse(self, story: list[str]) -> Iterator[Event]:
        lease = Lease(self._request)
        workspace = self._gate.access().workspace
        folder = self._start(lease, workspace)
        yield from self._open(folder)
        preface = [_PREFACE.format(workspace=workspace, server=OWN_SERVER), *([_BARE] if self._agent else [])]
        text = storable("\n\n".join([*preface, *self._request.system, self._request.task, *story]))
        self._turn.tally.begin(text)
        block = schema.TextContentBlock(type="text", text=text)
        prompt = schema.PromptRequest(session_id=str(self._id), prompt=[block])
        answer = yield from self._ask(AGENT_METHODS["session_prompt"], prompt, is_starting=False)
        yield from self._turn.end(answer, bool(self._agent and self._agent.counts_the_turn))

    def _start(self, lease: Lease, workspace: str) -> str:
        """Start the process, and return the folder that it works in."""
        folder, environment = workspace, dict(os.environ)
        if self._agent:
            lease.close()
            folder = agents.bare_folder(self._request.tool_environment)
            shutil.rmtree(folder, ignore_errors=True)
            os.mkdir(folder)
            start = agents.Start(
                Path(folder), self._request.model, self._loan.server, self._loan.names, os.environ
            )
            environment |= self._agent.set_up(start)
            for name in (BROKER_VARIABLE, TOKEN_VARIABLE):
                environment.pop(name, None)
        words = [*lease.words, *program.words(self._request.command, environment)]
        try:
            self._link = Link(words, folder, environment, self._inbox, self._judge)
        except OSError as error:
            raise outage("setup", f"Can't start `{self._request.command[0]}`: {error}.") from None
        if self._agent is None:
            threading.Thread(target=self._end_when_marked, args=(lease, self._link), daemon=True).start()
        return folder

    def _end_when_marked(self, lease: Lease, link: Link) -> None:
        if lease.wait_for_recall():
            self._narrowed.set()
            link.kill()
        lease.close()

    def _open(self, folder: str) -> Iterator[Event]:
        client = schema.Implementation(name="arc", version=version("arc-dispatcher"))
        hello = schema.InitializeRequest(protocol_version=PROTOCOL_VERSION, client_info=client)
        yield from self._ask(AGENT_METHODS["initialize"], hello)
        server = self._loan.server
        servers: list[Any] = []
        if not (self._agent and self._agent.names_server):
            servers.append(schema.McpServerStdio(name=OWN_SERVER, command=server[0], args=server[1:], env=[]))
        new = schema.NewSessionRequest(cwd=folder, mcp_servers=servers)
        session = yield from self._ask(AGENT_METHODS["session_new"], new)
        self._id = str(session.get("sessionId"))
        yield from self._choose_model(session)

    def _choose_model(self, session: dict[str, Any]) -> Iterator[Event]:
        options = map(record, session.get("configOptions") or ())
        option = next((each for each in options if each.get("category") == "model"), {})
        current = option.get("currentValue") or record(session.get("models")).get("currentModelId") or ""
        wanted = self._request.model
        self._turn.tally.model = wanted or str(current).partition("[")[0]
        if self._agent or wanted in ("", current):
            return
        if option:
            choice = {"sessionId": self._id, "configId": option.get("id"), "value": wanted}
            yield from self._ask(AGENT_METHODS["session_set_config_option"], choice)
        elif current:
            yield from self._ask("session/set_model", {"sessionId": self._id, "modelId": wanted})

    def _ask(
        self, method: str, params: BaseModel | dict[str, Any], *, is_starting: bool = True
    ) -> Generator[Event, None, dict[str, Any]]:
        """The agent's answer, and meanwhile the events of all that it does."""
        self._link.ask(method, params)
        asked, has_exited = time.monotonic(), False
        while not has_exited or self._loan.is_busy:
            match item := self._next():
                case Answer(result, error) if not self._narrowed.is_set():
                    if error is None:
                        return result
                    raise Stop(endings.of_error(error, self._how_to_log_in(), is_starting))
                case Exited(code):
                    has_exited = True
                    if not self._narrowed.is_set():
                        raise Stop(self._exit(code, is_starting))
                case _:
                    yield from self._hear(item)
            if is_starting and time.monotonic() - asked > START_SECONDS:
                hint = "Check that `command` starts it as an ACP agent, and that it is logged in."
                raise outage("setup", f"The agent did not answer {method}. {hint} {self._last_words()}")
            self._hold_to_bounds()
        raise _NarrowedError

    def _next(self) -> object:
        try:
            return self._inbox.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            return None

    def _hear(self, item: object) -> Iterator[Event]:
        steps = self._turn.steps
        match item:
            case Step(event, seen):
                if isinstance(event, ToolCall):
                    self._hold_to_bounds(coming=1)
                    yield from self._turn.call(event)
                else:
                    yield from self._turn.result(event, is_lent=True)
                self._link.log.data.clear()
                seen.set()
            case Asked(call, allowed):
                yield from self._turn.asked(call, allowed)
            case Notice(method, params) if method == CLIENT_METHODS["session_update"]:
                update = record(params.get("update"))
                if self._agent is None and update.get("status") in ("completed", "failed"):
                    # Asking makes the gate look at which files the agent has opened.
                    self._gate.access()
                yield from self._turn.update(update)
                if steps != self._turn.steps or str(update.get("sessionUpdate")).endswith("_chunk"):
                    self._link.log.data.clear()
                if time.monotonic() - self._pulsed > _POLL_SECONDS:
                    self._pulsed = time.monotonic()
                    yield Pulse()
            case Notice("_auth/status_update", params):
                self._turn.tally.notional = record(params.get("authStatus")).get("kind") == "account"

    def _hold_to_bounds(self, coming: int = 0) -> None:
        """An estimate of its spending may be far off, so steps and time bound the run as well."""
        steps, seconds = self._request.max_steps or _MOST_STEPS, self._request.max_seconds
        end = endings.of_retries(self._link.log.text)
        if self._turn.steps + coming > steps:
            end = End(Outcome.HALTED, f"HALTED: it took more than {steps} steps (model.max_steps).")
        elif seconds and time.monotonic() - self._began > seconds:
            end = End(
                Outcome.HALTED, f"HALTED: it ran for {clock.format_duration(seconds)} (model.max_time)."
            )
        if end:
            raise Stop(end)

    def _cancel_and_exit(self, number: int, _: object) -> None:
        """However the run ends, an agent in mid-turn hears of it first: its work may go on in another process."""
        if self._id:
            self._link.cancel(self._id)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def _exit(self, code: int, is_starting: bool) -> End:
        if not is_starting:
            text = f"The agent {describe_exit(code)} mid-run. {self._last_words()}"
            return End(Outcome.CUT_OFF, text.strip())
        text = f"`{self._request.command[0]}` {describe_exit(code)} before it had a session. {self._last_words()}"
        hint = "If its sandbox hides a file that it needs, list that in sandbox.read, or in `state` to be written."
        return End(Outcome.OUTAGE, f"{text.rstrip('. ')}. {hint}", "setup")

    def _last_words(self) -> str:
        return one_line(_COLOUR.sub("", self._link.log.text)[-500:], 500)

    def _how_to_log_in(self) -> str:
        if self._agent:
            return self._agent.how_to_log_in
        return "Log the agent in and list its folder in `state`, or name its key in pass_env."
