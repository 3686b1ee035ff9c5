"""The questions of `arc init --guided`."""

import os
import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from arc import backends
from arc.admin import services, trials
from arc.app import App
from arc.chat import pairing, ticks
from arc.cli import live
from arc.cli.commands import chat
from arc.cli.output import say
from arc.dispatch import quiet, tick
from arc.errors import ArcError, NotConfigured
from arc.messages import channels, delivery, notify
from arc.messages.chats import table
from arc.run import keys
from arc.settings.chat import SERVICES
from arc.settings.files import read_environment
from arc.settings.schema import BACKENDS
from arc.store import tasks
from arc.tasks import queue
from arc.tasks.new import NewTask

FIRST_TASK = "Read SOUL.md, and say in two sentences who you are"
_SKIP = "skip"


def guide(app: App) -> int:
    """Ask, try and save each thing in turn. Returns the exit code."""
    app.caller.require_owner("set a home up")
    say("Each answer is tried, and saved only if it works. Ctrl-C leaves, and keeps what was saved.")
    has_model = _step(app, "1. A model. Trying one takes a tool call, for at most $0.50.", _model)
    _step(app, "2. A way to reach you, with questions, results and alerts.", _owner)
    _step(app, "3. A git repository to work on. Tasks get branches, and leave your files alone.", _repository)
    _step(app, "4. The timer, which looks for work each minute and calls no model while idle.", _timer)
    say("\n5. A first task.", colour="cyan")
    if not (has_model or _backend_in_use(app)):
        say("That needs a model. Run `arc init --guided` again when you have one.")
        return 0
    return _first_task(app)


def _step(app: App, title: str, attempt: Callable[[App], bool]) -> bool:
    """Ask until a try works, or is skipped, which gives False."""
    say(f"\n{title}", colour="cyan")
    while True:
        try:
            return attempt(app)
        except ArcError as error:
            say(f"That did not work: {app.masker.mask(str(error))}", colour="red")
        finally:
            app.refresh()


def _ask(question: str, default: str = "", *, hidden: bool = False) -> str:
    answer: str = click.prompt(question, default, hide_input=hidden, show_default=bool(default))
    return answer.strip()


def _choose(options: dict[str, str]) -> str:
    """Enter takes `keep` where that is offered, and else skips."""
    options = {**options, _SKIP: "not now"}
    for word, meaning in options.items():
        say(f"  {word:<10} {meaning}")
    default = "keep" if "keep" in options else _SKIP
    while (answer := _ask("Which", default).lower()) not in options:
        # It may be a key that was pasted too early, so it is not quoted.
        say(f"Type one of: {', '.join(options)}.")
    return answer


def _secret(variable: str) -> dict[str, str]:
    """What goes into .env for that variable: what is typed, or else what is set already."""
    present = os.environ.get(variable, "").strip()
    otherwise = "takes the one that is set" if present else "for none"
    value = _ask(f"{variable}, for .env (not shown; Enter {otherwise})", hidden=True)
    value = value.removeprefix(f"{variable}=") or present
    return {variable: value} if value else {}


def _worked(text: str) -> bool:
    say(text, colour="green")
    return True


def _backend_in_use(app: App) -> str | None:
    """One that must be downloaded counts only once it is chosen, so that a bare Enter starts no download."""
    with suppress(NotConfigured):
        found = keys.resolve(app.settings, "model", os.environ)
        if found == app.settings.model.backend or not backends.load(found).offer.downloads:
            return found
    return None


def _model(app: App) -> bool:
    in_use = _backend_in_use(app)
    options = {"keep": f"try {in_use}, which is set up"} if in_use else {}
    for name in sorted(BACKENDS, key=lambda name: backends.load(name).offer.downloads):
        options[name] = backends.load(name).offer.summary
    choice = _choose(options)
    if choice == _SKIP:
        return False
    values: dict[str, Any] = {}
    secrets: dict[str, str] = {}
    if in_use and choice == "keep":
        variable = app.settings.model.key_env or backends.load(in_use).key_variable
        if os.environ.get(variable) and variable not in read_environment(app.home.env_file):
            say(f"A timer doesn't see your shell's {variable}.")
            if click.confirm("Copy it to .env?", default=True):
                secrets = {variable: os.environ[variable].strip()}
    else:
        values = _model_table(choice)
        if variable := backends.load(choice).key_variable:
            secrets = _secret(variable)
    if overrides := [name for name in app.settings.overrides if name.startswith("ARC_MODEL_")]:
        say(f"These variables override arc.toml: {', '.join(overrides)}.", colour="yellow")
    say("Trying it...", colour="dim")
    return _worked(trials.model(app, values, secrets))


def _model_table(backend: str) -> dict[str, Any]:
    values: dict[str, Any] = {"backend": backend, "base_url": None, "key_env": None}
    offer = backends.load(backend).offer
    if offer.base_url:
        values["base_url"] = _ask(offer.base_url) or None
    if offer.command:
        try:
            values["command"] = shlex.split(_ask(offer.command))
        except ValueError:
            raise ArcError("A quote in that command is not closed.") from None
    values["name"] = _ask("The model's name (Enter for the default)") or None
    return values


def _owner(app: App) -> bool:
    present = ", ".join(each.name for each in channels.every(app))
    choice = _choose(
        {
            **({"keep": f"send a test message to {present}"} if present else {}),
            **dict.fromkeys(SERVICES, "a chat, in which you can also give it work"),
            "url": "alerts only, to an Apprise URL like ntfy://my-topic",
        }
    )
    if choice == _SKIP:
        return False
    if choice == "url":
        return _worked(trials.alert_url(app, _ask("The URL, for arc.toml (not shown)", hidden=True)))
    if choice == "keep":
        if failures := delivery.send(app, delivery.TEST_MESSAGE):
            raise ArcError("; ".join(failures.values()))
        return _worked("A test message was sent.")
    return _chat(app, choice)


def _chat(app: App, name: str) -> bool:
    kind, given = table.kind_of(name), {}
    say(kind.TOKEN_HELP)
    if "url" in SERVICES[name].KEYS:
        known = getattr(app.settings.chat.services.get(name), "url", "")
        given["url"] = _ask("The homeserver, like https://matrix.example.org", known)
    tokens = {key: value for variable in kind.TOKENS.values() for key, value in _secret(variable).items()}
    with trials.variables(app, tokens):
        pairing.check(app, name, given)
    try:
        click.get_current_context().invoke(chat.pair, channel=name, url=given.get("url"))
    except KeyboardInterrupt:
        say("\nNot paired yet. The timer, or `arc serve`, takes the code in.")
        return False
    return True


def _repository(app: App) -> bool:
    if app.settings.repos:
        say(f"It has: {', '.join(app.settings.repos)}.")
    written = _ask("Its folder or URL", _SKIP)
    # A folder that is dragged into a terminal comes in quotes.
    written = written.strip("'\"")
    if written.lower() in (_SKIP, ""):
        return False
    name, account = trials.repository(app, written)
    _worked(account)
    say(f'Give it work with `arc run "..." --repo {name}`. [repos.{name}] in arc.toml can name its tests.')
    return True


def _timer(app: App) -> bool:
    if _choose({"install": "have systemd, launchd or cron run it"}) == _SKIP:
        return False
    state = services.install(app.home)
    if not state["active"]:
        raise ArcError(" ".join(state["notes"]))
    return _worked("\n".join([f"The {state['kind']} timers are active.", *state["notes"]]))


def _first_task(app: App) -> int:
    while True:
        subject = _ask(f"What shall it do, or {_SKIP}", FIRST_TASK)
        if subject.lower() == _SKIP:
            return 0
        try:
            task = queue.add(app, NewTask(subject, notify=notify.is_set_up(app))).task
        except ArcError as error:
            say(f"That did not work: {error}", colour="red")
        else:
            break
    _run(app, task.id)
    ticks.say_last_words(app)
    delivery.deliver(app)
    say(f"\n`arc why {task.id}` explains it, and `arc undo {task.id}` takes it back.")
    say("`arc chat` talks to it here, `arc dashboard` shows its work, and `arc doctor` checks the home.")
    ended = tasks.get(app.db, task.id)
    return int(not ended or ended.status != "completed")


def _run(app: App, task_id: int) -> None:
    """The timer that was just started may hold the lock, or take the task itself."""
    while (task := tasks.get(app.db, task_id)) and task.status in tasks.TO_RUN:
        if task.status == "pending":
            dispatched = tick.dispatch(app, task_id=task_id, observer=live.Live(app))
            if not dispatched.locked_out:
                if not dispatched.runs:
                    say(quiet.idle_message(app))
                return
        time.sleep(1)
    if task:
        say(f"Task #{task_id} is {task.status}: {task.result_summary or ''}")
