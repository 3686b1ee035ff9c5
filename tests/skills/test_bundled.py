"""What holds for every skill that ships with Arc."""

import ast
import inspect
import re
import shlex
import sys
from importlib import import_module
from pathlib import Path

import click
import pytest

from arc.cli.root import arc as root
from arc.extensions import loading
from arc.home import Home
from arc.text import estimate_tokens
from tests.support.bundled import SKILLS, sense, subjects

FOLDERS = sorted(path.name for path in SKILLS.iterdir() if path.is_dir() and path.name[0] not in "._")
PARTS = {
    "sensor.py cli.py AGENT.md": (
        "aibtc-maintenance architect email failure-triage housekeeping manage-skills worker-logs"
    ),
    "sensor.py AGENT.md": "aibtc-inbox ceo-review overnight-brief status-report",
    "cli.py AGENT.md": "credentials dashboard research wallet",
    "sensor.py": "aibtc-heartbeat github-mentions health heartbeat report-email",
    "AGENT.md": "ceo",
}
PUBLIC_PACKAGES = ("arc", "arc.charts", "arc.actors", "arc.workflows", "arc.governance")
# Documented methods of a NamedTuple.
ALLOWED = ("arc._asdict", "arc._replace", "arc._fields")
SHELL_WORDS = {"<", ">", ">>", "|", "&&", "||", ";"}
every_skill = pytest.mark.parametrize("name", FOLDERS)


def test_all_21_skills_have_their_parts_and_16_have_a_sensor():
    wanted = {name: ["SKILL.md", *parts.split()] for parts, names in PARTS.items() for name in names.split()}
    assert len(wanted) == 21
    assert [
        f"{n}/{file}" for n, files in wanted.items() for file in files if not (SKILLS / n / file).is_file()
    ] == []
    assert sum((SKILLS / name / "sensor.py").is_file() for name in wanted) == 16


@every_skill
def test_skill_md_is_short_and_valid(name):
    validator = pytest.importorskip("skills_ref")
    assert estimate_tokens((SKILLS / name / "SKILL.md").read_text()) < 2000
    assert validator.validate(SKILLS / name) == []


def exports(package):
    """What its __init__.py hands on, however lazily it loads that."""
    module = import_module(package)
    imports = (n for n in ast.walk(ast.parse(inspect.getsource(module))) if isinstance(n, ast.ImportFrom))
    return getattr(module, "__all__", None) or [alias.asname for node in imports for alias in node.names]


def private_imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            public = exports(node.module) if node.module in PUBLIC_PACKAGES else ()
            modules = [f"{node.module}.{alias.name}" for alias in node.names if alias.name not in public]
        elif isinstance(node, ast.Attribute) and re.match(r"_[^_]", node.attr):
            modules = [] if ast.unparse(node.value) in ("self", "cls") else [f"arc.{node.attr}"]
        else:
            modules = []
        yield from (each for each in modules if each.partition(".")[0] == "arc" and each not in ALLOWED)


@every_skill
def test_imports_only_the_public_api(name):
    found = {file.name: list(private_imports(file.read_text())) for file in (SKILLS / name).rglob("*.py")}
    assert {file: modules for file, modules in found.items() if modules} == {}


def test_a_private_import_is_noticed():
    source = "from arc import sensor, store; import arc.app; from arc.charts import Chart, engine; "
    source += "from arc.git import Repo; ctx.queue._app, self._own, task._asdict()"
    wanted = ["arc.store", "arc.app", "arc.charts.engine", "arc.git.Repo", "arc._app"]
    assert list(private_imports(source)) == wanted


def shown_commands(markdown):
    """Lines of code blocks, and inline code, that start with `arc`. A wide gap sets off a remark."""
    pieces = markdown.replace("\\\n", " ").split("```")
    rows = [row.strip().removeprefix("$ ") for block in pieces[1::2] for row in block.splitlines()]
    lines = [row.partition("   ")[0] for row in rows]
    lines += [" ".join(span.split()) for prose in pieces[::2] for span in re.findall(r"`([^`]+)`", prose)]
    return [line for line in lines if line.startswith("arc ")]


def parse(command, words, tmp_path):
    """Check the words against the command's grammar, and run nothing. UPPERCASE stands for any value."""
    context = click.Context(command, **command.context_settings)
    values, rest, _ = command.make_parser(context).parse_args(list(words))
    if values.get("help") is True:
        return
    for parameter in command.params:
        given = values.get(parameter.name)
        given = [given] if isinstance(given, str) else given if isinstance(given, list | tuple) else None
        if parameter.required and not given:
            raise click.MissingParameter(param=parameter)
        for value in given or ():
            if (
                isinstance(value, str)
                and not value.isupper()
                and not isinstance(parameter.type, click.Path | click.File)
            ):
                parameter.type.convert(value, parameter, context)
    if isinstance(command, click.Group) and rest:
        if rest == ["COMMAND"]:
            return
        if (inner := command.get_command(context, rest[0])) is None:
            raise click.UsageError(f"No such command {rest[0]!r}")
        parse(inner, rest[1:], tmp_path)
    elif rest and not context.allow_extra_args:
        raise click.UsageError(f"Unexpected {rest}")
    elif command.callback and command.callback.__module__ == "arc.cli.commands.skills":
        name = values.get("name")
        if isinstance(name, str) and not name.isupper() and command.name in ("run", "show"):
            if name not in FOLDERS:
                raise click.UsageError(f"No such skill {name!r}")
            if command.name == "run":
                cli = loading.load_from_skill(Home(tmp_path), name, "cli").cli
                parse(cli, values["arguments"] if isinstance(values["arguments"], tuple) else (), tmp_path)


@pytest.fixture
def check_line(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def check(line):
        words = [word.strip("[]") for word in shlex.split(line, comments=True)[1:]]
        end = next((index for index, word in enumerate(words) if word in SHELL_WORDS), len(words))
        parse(root, [word for word in words[:end] if word not in ("...", "…")], tmp_path)

    return check


@every_skill
def test_every_command_shown_parses(name, check_line):
    faults = []
    for file in (SKILLS / name).glob("*.md"):
        for line in shown_commands(file.read_text()):
            try:
                check_line(line)
            except click.ClickException as error:
                faults.append(f"{file.name}: {line}: {error.format_message()}")
    assert faults == []


@pytest.mark.parametrize(
    "line",
    [
        "arc task list",
        "arc tasks list --state all",
        "arc skills show --name nonesuch",
        "arc skills run --name research -- process",
        "arc skills run --name research -- fetch --links A",
        "arc skills run --name research -- list extra",
        "arc skills run --name failure-triage -- scan [--hours soon]",
    ],
)
def test_a_wrong_command_is_noticed(line, check_line):
    assert shown_commands(f"Run `{line}`.\n```sh\n{line}\n```") == [line, line]
    with pytest.raises(click.ClickException):
        check_line(line)


def test_an_idle_day_with_the_defaults_costs_nothing(home):
    server, alerts = home.model(), home.listen()
    home.configure(sensors={"disabled": []})
    home.git("commit", "-am", "Settings")
    head, new = home.git("rev-parse", "HEAD"), {each["name"]: each for each in home.json("sensors", "list")}
    for hour in range(25):
        home.arc("tick", now=f"2027-03-{1 + hour // 24:02}T{hour % 24:02}:00:00Z")
    sense(home, "2027-03-02T01:00:00Z")
    assert (server.requests, subjects(home), alerts()) == ([], [], [])
    assert (home.git("rev-parse", "HEAD"), home.git("status", "--porcelain")) == (head, "")
    states = {Path(each["path"]).parent.name: each["state"] for each in home.json("sensors", "list")}
    on = "failure-triage health heartbeat housekeeping manage-skills overnight-brief status-report"
    assert [name for name, state in states.items() if state == "on"] == on.split()
    assert states.pop("architect") == states.pop("ceo-review") == "disabled"
    # Before the first tick the list says the same, and what to set.
    assert {name: new[name]["state"] for name in states} == states
    for name in set(states) - set(on.split()):
        assert states[name] == "not configured" and f"[skills.{name}]" in new[name]["last_error"]
