"""`arc init --guided`, on a real pseudo-terminal."""

import re
import shutil
import threading
import tomllib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from arc.settings.files import read_environment
from tests.admin.test_services import Machine
from tests.cli.terminal import terminal
from tests.support.homes import ARC, wait_for
from tests.support.model_server import ModelServer, call, fail, say
from tests.support.telegram_server import Telegram

KEY = "sk-right-0123456789abcdef"


def model(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return say(last["content"])
    if "reports/word.txt" in str(last):
        return call("read_file", {"path": "reports/word.txt"})
    return say("I am your agent.")


@contextmanager
def alert_service():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.url = [], f"json://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Dialogue:
    def __init__(self, screen):
        self.screen, self.shown = screen, ""

    def answer(self, question, text=""):
        """Returns what was shown since the last answer."""
        shown = self.screen.read(question)
        if text == "\x03":
            self.screen.interrupt()
        else:
            self.screen.type(text + "\n")
        self.shown += shown
        return shown

    def end(self):
        self.shown += (shown := self.screen.read())
        assert "Traceback" not in self.shown and "a fault in Arc" not in self.shown, self.shown
        return shown


@pytest.fixture
def machine(home):
    """Its PATH has git and the stand-ins, and no real service manager."""
    machine = Machine(home.outside / "user")
    machine.add("crontab")
    machine.add("launchctl")
    (machine.add("systemctl").parent / "git").symlink_to(shutil.which("git"))
    home.env.update(PATH=str(machine.root / "bin"), NO_COLOR="1")
    return machine


@contextmanager
def guided(home, *words, **env):
    with terminal(home, [ARC, "init", *words, "--guided"], **env) as screen:
        yield Dialogue(screen)


def choose_server(talk, server, key):
    shown = talk.answer("Which [", "OpenAI")
    talk.answer("Enter for OpenAI): ", f"{server.url}/v1")
    talk.answer("the default): ", "scripted")
    talk.answer("for none): ", key)
    return shown


@pytest.mark.slow
def test_a_new_home_is_asked_for_everything_and_ends_with_a_result(home, machine):
    root, shop = home.outside / "new agent", home.outside / "My Shop"
    home.git("init", "-q", "-b", "main", shop)
    home.git("commit", "--allow-empty", "-m", "Begin", cwd=shop)
    with (
        ModelServer(lambda body: fail(401, message="Bad key")) as refusing,
        ModelServer(model) as server,
        Telegram() as telegram,
        guided(home, str(root)) as talk,
    ):
        talk.answer("Which [skip]: ", "gpt")
        assert "Type one of: claude" in choose_server(talk, refusing, "sk-wrong-0123456789")
        assert "Bad key" in choose_server(talk, server, f" {KEY} ")
        assert "called a tool" in talk.screen.read("Which [skip]: ")
        with open(root / "arc.toml", "a") as file:
            file.write(f'\n[chat.telegram]\napi_url = "{telegram.url}"\n')
        talk.screen.type("telegram\n")
        talk.answer("for none): ", "1:wrong-token")
        assert "did not work" in talk.answer("Which [skip]: ", "telegram")
        talk.answer("for none): ", telegram.token)
        telegram.write(re.search(r"\n(\w{4}-\w{4})\n", talk.screen.read("Waiting"))[1])
        assert "Paired" in talk.answer("URL [skip]: ", "nowhere")
        assert "not the top of a git repository" in talk.answer("URL [skip]: ", "'../My Shop'")
        assert "--repo my-shop" in talk.answer("Which [skip]: ", "install")
        assert "timers are active" in talk.answer("who you are]: ")
        assert "I am your agent." in talk.end()
        assert any("I am your agent." in text for text in telegram.texts())
    assert not re.search(f"sk-right|sk-wrong|wrong-token|{telegram.token}", talk.shown)
    assert read_environment(root / ".env") == {"OPENAI_API_KEY": KEY, "TELEGRAM_BOT_TOKEN": telegram.token}
    assert (root / ".env").stat().st_mode & 0o777 == 0o600
    settings = tomllib.loads((root / "arc.toml").read_text())
    assert settings["model"] == {"backend": "openai", "base_url": f"{server.url}/v1", "name": "scripted"}
    assert settings["repos"] == {"my-shop": {"path": str(shop)}}
    assert settings["chat"]["telegram"]["owners"] == ["1001"]
    assert home.json("services", "status", "--home", root)["active"]


def test_skipping_everything_changes_nothing(home, machine):
    before = home.read("arc.toml"), home.read(".env")
    with guided(home) as talk:
        for _ in range(4):
            talk.answer("[skip]: ")
        assert "That needs a model" in talk.end()
    assert (home.read("arc.toml"), home.read(".env")) == before
    assert machine.calls() == [] and home.tasks() == []


@pytest.mark.slow
def test_ctrl_c_keeps_what_worked_and_a_second_time_goes_on(home, machine):
    home.model(model)
    price = home.settings["model"]["price"]
    with guided(home, OPENAI_API_KEY=KEY) as talk:
        talk.answer("Which [keep]: ")
        talk.answer("[Y/n]: ")
        talk.answer("Which [skip]: ", "url")
        talk.answer("(not shown): ", "nosuch://hunter2@topic")
        assert "does not understand" in talk.answer("Which [skip]: ", "\x03")
        assert "--guided` goes on" in talk.end() and "hunter2" not in talk.shown
    assert read_environment(home.root / ".env") == {"OPENAI_API_KEY": KEY}
    settings = tomllib.loads(home.read("arc.toml"))
    assert settings["model"]["price"] == price and "notify" not in settings

    machine.add("systemctl", 'test "$2" != enable || { echo "No bus" >&2; exit 1; }')
    with alert_service() as inbox, guided(home) as talk:
        talk.answer("Which [keep]: ", "skip")
        talk.answer("Which [skip]: ", "url")
        talk.answer("(not shown): ", inbox.url)
        assert "test message was sent" in talk.answer("URL [skip]: ")
        talk.answer("Which [skip]: ", "install")
        assert "No bus" in talk.answer("Which [skip]: ")
        talk.answer("who you are]: ", "Greet me")
        talk.end()
    assert "Arc can reach you" in inbox.bodies[0] and "I am your agent." in inbox.bodies[-1]
    assert tomllib.loads(home.read("arc.toml"))["notify"] == {"urls": [inbox.url]}
    assert [(each["subject"], each["status"]) for each in home.tasks()] == [("Greet me", "completed")]


def test_ctrl_c_during_a_try_saves_nothing_of_it(home, machine):
    before = home.read("arc.toml"), home.read(".env")
    with ModelServer([say("Let me", fault="hang")]) as server, guided(home) as talk:
        choose_server(talk, server, KEY)
        wait_for(lambda: server.requests)
        talk.screen.interrupt()
        assert "--guided` goes on" in talk.end()
    assert (home.read("arc.toml"), home.read(".env")) == before


def test_without_a_terminal_it_says_so_and_makes_nothing(home):
    assert "needs a terminal" in home.arc("init", "new", "--guided", code=2).stderr
    assert not (home.root / "new").exists()
