"""What holds for every command."""

import itertools
import re
import shlex

import click
import pytest

from arc.cli.root import arc
from arc.home import Home, bundle
from arc.skills import loader

# They serve until stopped, pass on a skill's own output, or only take a run's note.
NO_REPORT = {
    "chat talk",
    "skills use",
    "dashboard serve",
    "mcp",
    "serve",
    "worker",
    "skills run",
    "tasks phase",
    "tasks wait",
}


def walk(command=arc, words=()):
    yield words, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from walk(command.get_command(context, name), (*words, name))


def calls(example):
    """The words after each `arc` in lines of shell."""
    for line in example.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        for _, part in itertools.groupby(lexer, lambda word: word in ("&&", "|", ";", "<", ">", ">>")):
            # What may come before: variables, a crontab's times, or another program's `-- `.
            words = list(part)
            starts = (at for at, word in enumerate(words) if word == "arc" and words[at + 1 :][:1] != ["--"])
            if (start := next(starts, None)) is not None:
                yield words[start + 1 :]


def example(command):
    shown = command.get_help(click.Context(command, terminal_width=80))
    return shown.partition("Example:")[2].partition("\n\n")[0]


def parse(words, top=arc):
    """The commands that the words pass through. Nothing is run."""
    context, path = top.make_context("arc", list(words)), []
    while isinstance(context.command, click.Group):
        name, command, rest = context.command.resolve_command(context, context._protected_args + context.args)
        context = command.make_context(name, rest, context)
        path.append(name)
    context.close()
    return tuple(path)


def test_every_command_has_an_example_of_itself_that_parses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "todo.csv").touch()
    commands = dict(walk())
    assert len(commands) > 100
    for words, command in commands.items():
        assert any(path[: len(words)] == words for path in [*map(parse, calls(example(command)))]), words
        assert not words or not command.short_help.endswith("..."), words
        assert all(each.help for each in command.params if isinstance(each, click.Option)), words
    with pytest.raises(click.NoSuchOption):
        parse(["tasks", "add", "--subjet", "x"])


def test_so_does_a_command_that_an_example_gives_as_a_script():
    shown = [words for _, command in walk() for words in calls(example(command))]
    scripts = [words[words.index("--script") + 1] for words in shown if "--script" in words]
    assert ("backup",) in [parse(words) for script in scripts for words in calls(script)]


def test_so_has_every_command_of_a_bundled_skill(home):
    for file in bundle().glob("skills/*/cli.py"):
        skill = file.parent.name
        top = loader.load_from_skill(Home(home.root), skill, "cli").cli
        for words, command in list(walk(top))[1:]:
            first = next(calls(example(command)))
            assert first[:5] == ["skills", "run", "--name", skill, "--"]
            assert parse(first[5:], top)[: len(words)] == words


def test_every_command_that_reports_takes_json():
    leaves = {" ".join(words): each for words, each in walk() if not isinstance(each, click.Group)}
    without = {name for name, each in leaves.items() if not any("--json" in p.opts for p in each.params)}
    assert without <= NO_REPORT


def test_the_first_page_lists_every_command_once(home):
    listed = re.findall(r"^  ([a-z]+)  +\w", home.arc("--help").stdout, re.MULTILINE)
    assert sorted(listed) == [words[0] for words, _ in walk() if len(words) == 1]
