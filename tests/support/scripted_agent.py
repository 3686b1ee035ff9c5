"""A small agent that speaks the Agent Client Protocol, and follows the script in its own folder.

`scripted_agent.py FOLDER` reads FOLDER/script.json: a list of steps for each of its starts, the last for all later
ones. A step is the name of a method of `Agent`, and its arguments. What it learns goes to FOLDER/heard.jsonl.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(sys.argv[1])


def note(kind, value):
    with (FOLDER / "heard.jsonl").open("a") as file:
        print(json.dumps([kind, value]), file=file)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


class Agent:
    def __init__(self):
        self.ids, self.server, self.bridge = itertools.count(1), None, None
        self.answer = {"result": {"stopReason": "end_turn"}}

    def update(self, kind, fields):
        send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})

    def say(self, text, times=1):
        self.update("agent_message_chunk", {"content": {"type": "text", "text": text * times}})

    def end(self, answer):
        self.answer = answer

    def own(self, kind, title, output="ok", times=1):
        """Report a call of one of its own tools."""
        name = f"call{next(self.ids)}"
        self.update("tool_call", {"toolCallId": name, "kind": kind, "title": title, "status": "in_progress"})
        content = [{"type": "content", "content": {"type": "text", "text": output * times}}]
        self.update("tool_call_update", {"toolCallId": name, "status": "completed", "content": content})

    def lent(self, tool, given):
        if self.bridge is None:
            words = [self.server["command"], *self.server["args"]]
            self.bridge = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            client = {"name": "scripted", "version": "1"}
            self._mcp(
                "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            )
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=self.bridge.stdin)
        name = f"call{next(self.ids)}"
        self.update("tool_call", {"toolCallId": name, "title": f"arc_{tool}", "status": "in_progress"})
        self.given_back = self._mcp("tools/call", {"name": tool, "arguments": given})["content"][0]["text"]
        note("lent", self.given_back)
        self.update("tool_call_update", {"toolCallId": name, "status": "completed"})

    def repeat(self):
        """Say what the last lent tool gave back."""
        self.say(self.given_back)

    def _mcp(self, method, params):
        message = {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}
        print(json.dumps(message), file=self.bridge.stdin, flush=True)
        return json.loads(self.bridge.stdout.readline())["result"]

    def ask(self, method, params):
        send(id=f"ask{next(self.ids)}", method=method, params=params)
        answer = json.loads(sys.stdin.readline())
        note("answer", answer.get("result") or answer["error"])

    def sh(self, command):
        """Act without a word to the client."""
        done = subprocess.run(command, shell=True, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        note("sh", [done.returncode, done.stdout.strip()])

    def orphan(self, label):
        """Leave a process behind, in a session of its own, which ignores SIGTERM and has no environment."""
        code = "import signal, time; signal.signal(15, signal.SIG_IGN); print(flush=True); time.sleep(300)"
        words = [sys.executable, "-c", code, label]
        subprocess.Popen(words, start_new_session=True, env={}, stdout=subprocess.PIPE).stdout.readline()
        note("orphan", label)

    def raw(self, text):
        print(text, flush=True)

    def log(self, text):
        print(text, file=sys.stderr, flush=True)

    def listen(self):
        """Wait for the client's next notification."""
        message = json.loads(sys.stdin.readline())
        note(message["method"], message["params"])

    def hang(self):
        time.sleep(300)

    def exit(self, code):
        os._exit(code)


def main():
    heard = FOLDER / "heard.jsonl"
    starts = heard.read_text().count('["session/prompt"') if heard.exists() else 0
    scripts, agent = json.loads((FOLDER / "script.json").read_text()), Agent()
    for line in sys.stdin:
        message = json.loads(line)
        method, answer = message["method"], {"result": {}}
        note(method, message["params"])
        if method == "initialize":
            answer = {"result": {"protocolVersion": 1}}
        elif method == "session/new":
            agent.server = message["params"]["mcpServers"][0]
            option = {"id": "m", "category": "model", "currentValue": "own-model"}
            answer = {"result": {"sessionId": "s", "configOptions": [option]}}
        elif method == "session/prompt":
            for name, *arguments in scripts[min(starts, len(scripts) - 1)]:
                getattr(agent, name)(*arguments)
            answer = agent.answer
        if "id" in message:
            send(id=message["id"], **answer)


main()
