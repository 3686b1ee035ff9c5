"""A stand-in for the `claude` command that plays a script, for streams that the real one won't produce.

    fake = FakeClaude(folder, [assistant("Hello"), result("Hello")])   # put `folder` first on PATH

A step is a dict, printed as a line of JSON, or one of `raw`, `stderr`, `shell`, `sleep` and `exit_with`.
"""

import json
import shlex
import sys

_PROGRAM = """
import json, os, subprocess, sys, time
folder = os.path.dirname(os.path.abspath(__file__))
with open(folder + "/claude-script.json") as file:
    script = json.load(file)
with open(sys.argv[sys.argv.index("--system-prompt-file") + 1], encoding="utf-8") as file:
    call = {"args": sys.argv[1:], "environment": dict(os.environ), "cwd": os.getcwd(), "system": file.read()}
call["task"] = sys.stdin.buffer.read().decode() if script["reads_stdin"] else None
with open(folder + "/claude-calls.jsonl", "a") as file:
    print(json.dumps(call), file=file)
for step in script["steps"]:
    kind, *values = step if isinstance(step, list) else ("raw", json.dumps(step) + "\\n", 1)
    if kind in ("raw", "stderr"):
        pipe = sys.stdout.buffer if kind == "raw" else sys.stderr.buffer
        pipe.write(values[0].encode("utf-8", "surrogateescape") * values[1])
        pipe.flush()
    elif kind == "shell":
        subprocess.run(values[0], shell=True)
    elif kind == "sleep":
        time.sleep(values[0])
    else:
        sys.exit(values[0])
"""


class FakeClaude:
    def __init__(self, folder, steps=(), reads_stdin=True):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "claude.py").write_text(_PROGRAM)
        words = shlex.join([sys.executable, "-IS", str(folder / "claude.py")])
        (folder / "claude").write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (folder / "claude").chmod(0o755)
        self.play(steps, reads_stdin)

    def play(self, steps, reads_stdin=True):
        """Set what every later call does."""
        script = {"steps": list(steps), "reads_stdin": reads_stdin}
        (self.folder / "claude-script.json").write_text(json.dumps(script))

    @property
    def calls(self):
        """For each call so far: args, environment, cwd, system and task."""
        log = self.folder / "claude-calls.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def assistant(*blocks, id="msg_1", usage=None, **fields):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    message = {"id": id, "model": "fake-model", "content": content, "usage": usage or {}}
    return {"type": "assistant", "message": message, **fields}


def tool_use(id, name, **input):
    return {"type": "tool_use", "id": id, "name": name, "input": input}


def tool_result(id, content, is_error=False):
    block = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}
    return {"type": "user", "message": {"content": [block]}}


def result(text="Done.", **fields):
    return {"type": "result", "subtype": "success", "is_error": False, "result": text, **fields}


def retry(status, error, delay_ms=500):
    fields = {"error_status": status, "error": error, "retry_delay_ms": delay_ms}
    return {"type": "system", "subtype": "api_retry", **fields}


def rate_limit(status, resets_at):
    return {"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": resets_at}}


def raw(text, times=1):
    return ["raw", text, times]


def stderr(text, times=1):
    return ["stderr", text, times]


def shell(command):
    return ["shell", command]


def sleep(seconds):
    return ["sleep", seconds]


def exit_with(code):
    return ["exit", code]
