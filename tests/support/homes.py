"""A real home, driven through the real command line with a scrubbed environment."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from tests.support.model_server import ModelServer, call

ARC = str(Path(sys.executable).with_name("arc"))
SYSTEM_PATH = os.pathsep.join([str(Path(sys.executable).parent), "/usr/bin", "/bin"])


def wait_for(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


def is_running(pid):
    import psutil

    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def arc_call(*args, **options):
    """A scripted model's use of its `arc` tool."""
    return call("arc", {"args": [str(arg) for arg in args]}, **options)


def write_call(path, content="text\n", **options):
    return call("write_file", {"path": str(path), "content": content}, **options)


def close_call(status="completed", summary="Done", **options):
    return arc_call("tasks", "close", "--status", status, "--summary", summary, **options)


def to_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {to_toml(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(to_toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


class Launcher:
    """See launcher.py."""

    def __init__(self):
        self.process = None

    def run(self, args, cwd, env, stdin):
        if self.process is None:
            words = [sys.executable, "-P", str(Path(__file__).with_name("launcher.py"))]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = subprocess.Popen(words, env={"LANG": "C.UTF-8"}, text=True, **pipes)
        with ExitStack() as stack:
            files = [Path(stack.enter_context(tempfile.NamedTemporaryFile()).name) for _ in range(3)]
            files[0].write_text(stdin)
            order = {"args": args, "cwd": str(cwd), "env": env, "streams": list(map(str, files))}
            print(json.dumps(order), file=self.process.stdin, flush=True)
            pid = int(self.process.stdout.readline())
            try:
                code = int(self.process.stdout.readline())
            except BaseException:
                os.kill(pid, signal.SIGKILL)
                self.close()
                raise
            return subprocess.CompletedProcess(args, code, files[1].read_text(), files[2].read_text())

    def close(self):
        if self.process:
            self.process.communicate()
            self.process = None


class Home:
    """Bundled sensors are off, the zone is UTC, and no model is set up until `model()` is called."""

    def __init__(self, root, launcher):
        self.root, self.outside, self._launcher = root, root.parent, launcher
        self._cleanup = ExitStack()
        # Set it to an ISO time, and every later command starts at that time.
        self.now = None
        (self.outside / "user").mkdir(exist_ok=True)
        self.env = {"PATH": SYSTEM_PATH, "HOME": str(self.outside / "user"), "LANG": "C.UTF-8"}
        self.settings = {}
        self.configure(timezone="UTC", model={"backend": "openai"}, sensors={"disabled": ["*"]})

    def close(self):
        self._cleanup.close()

    def configure(self, **tables):
        """Merge into arc.toml: `configure(dispatch={"shell": True}, skills={"email": {...}})`."""
        for name, value in tables.items():
            self.settings[name] = (
                {**self.settings.get(name, {}), **value} if isinstance(value, dict) else value
            )
        self.write(
            "arc.toml", "".join(f"{name} = {to_toml(value)}\n" for name, value in self.settings.items())
        )

    def environment(self, env=None, now=None):
        return {**self.env, **({"ARC_NOW": now or self.now} if now or self.now else {}), **(env or {})}

    def arc(self, *args, code=0, env=None, now=None, stdin="", cwd=None, fresh=False):
        """Run a command and check its exit code, unless `code` is None. `fresh`: in a new interpreter."""
        args, cwd, env = [str(arg) for arg in args], cwd or self.root, self.environment(env, now)
        if fresh:
            done = subprocess.run([ARC, *args], cwd=cwd, env=env, input=stdin, capture_output=True, text=True)
        else:
            done = self._launcher.run(args, cwd, env, stdin)
        said = f"arc {' '.join(args)[:300]} -> {done.returncode}\n{done.stdout}{done.stderr}"
        assert "Traceback" not in done.stderr and "a fault in Arc" not in done.stderr, said
        assert code in (None, done.returncode), said
        return done

    def json(self, *args, **options):
        return json.loads(self.arc(*args, "--json", **options).stdout)

    def start(self, *args, env=None, now=None):
        """Start a command in the background. It is killed when the test ends."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        words = [ARC, *map(str, args)]
        process = subprocess.Popen(words, cwd=self.root, env=self.environment(env, now), text=True, **pipes)
        self._cleanup.callback(_end, process)
        return process

    def add(self, subject="A task", *flags, **options):
        return self.json("tasks", "add", "--subject", subject, *flags, **options)["id"]

    def task(self, task_id):
        return self.json("tasks", "show", task_id)

    def tasks(self):
        """All of them, oldest first."""
        return self.json("tasks", "list", "--status", "all", "--limit", 100_000)[::-1]

    def model(self, script=(), backend="openai", **options):
        """Point the home at a scripted model, priced at $1 a million tokens, and return its server."""
        server = self._cleanup.enter_context(
            ModelServer(script if callable(script) else list(script), **options)
        )
        url = server.url + ("/v1" if backend == "openai" else "")
        price = {"input": 1.0, "output": 1.0}
        self.configure(model={"backend": backend, "base_url": url, "name": "scripted", "price": price})
        if backend != "openai":
            self.env["ANTHROPIC_API_KEY"] = "dummy-key-for-the-mock"
        return server

    def listen(self):
        """Set up alerts, and return a function that gives those sent so far."""
        file = self.outside / "alerts.txt"
        file.touch()
        self.configure(notify={"command": f"{{ cat; printf '\\0'; }} >> '{file}'"})
        return lambda: [text.strip() for text in file.read_text().split("\0")[:-1]]

    def write(self, relative, text):
        path = self.root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def read(self, relative):
        return (self.root / relative).read_text()

    def git(self, *args, cwd=None):
        words = ["git", "-c", "user.name=Owner", "-c", "user.email=owner@example.org", *map(str, args)]
        done = subprocess.run(words, cwd=cwd or self.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def sql(self, statement, *values):
        import sqlite3

        with closing(sqlite3.connect(self.root / "db" / "arc.sqlite", timeout=30)) as db, db:
            return db.execute(statement, values).fetchall()

    @contextmanager
    def app(self):
        """The home opened in this process, as its owner, for tests of the command layer."""
        from arc.app import App
        from arc.home import Home as Folder
        from arc.settings import Settings

        app = App(Folder(self.root), Settings(self.settings))
        with closing(app.db):
            yield app


def _end(process):
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(5)
    process.kill()
    process.wait()
    process.stdout.close()
