import json
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from arc.cli.commands.watch import command as watch
from arc.errors import UsageError
from arc.watch.replay import replay
from tests.support.programs import shared


def line(**fields):
    return json.dumps({"tool": "edit", "input": {"path": "a\x1b.go"}, "ok": False, "output": "no", **fields})


def invoke(*arguments):
    return CliRunner().invoke(watch, ["replay", *map(str, arguments)], catch_exceptions=False).output


def test_replay_reports_each_file(tmp_path):
    stuck, empty = tmp_path / "stuck.jsonl", tmp_path / "empty.jsonl"
    stuck.write_text(f"{line()}\r\n\r\n" * 5, "utf-8-sig")
    empty.touch()
    reports = json.loads(invoke(stuck, empty, "--json"))
    assert [(each["file"], each["steps"], each["halted_at"], each["reason"]) for each in reports] == [
        (str(stuck), 5, 3, "Same error on 'a\\x1b.go' repeated 3 times"),
        (str(empty), 0, None, None),
    ]
    assert invoke(stuck) == f"{stuck}: halted at step 3 of 5: Same error on 'a\\x1b.go' repeated 3 times\n"


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        ("{", "not readable as JSON"),
        pytest.param("[" * 100_000, "not readable as JSON", id="deep"),
        ("[]", "not a JSON object"),
        ("{}", "'tool' is missing"),
        (line(ok="false"), "'ok' must be true or false"),
        (line(input=[]), "'input' must be an object"),
    ],
)
def test_a_bad_line_is_named_even_after_the_halt(tmp_path, bad, problem):
    file = tmp_path / "run.jsonl"
    file.write_text(f"{line()}\n" * 4 + bad)
    with pytest.raises(UsageError, match=f"run.jsonl, line 5: {problem}"):
        invoke(file)


def test_a_missing_file_or_a_folder_is_a_usage_error(tmp_path):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(UsageError, match="Can't read"):
            invoke(path)


def test_hashes_tell_apart_what_a_recording_cut_short():
    assert replay(line(ok=True) for _ in range(40)).halted_at == 6
    assert replay(line(ok=True, input_sha=f"{n}") for n in range(40)).halted_at is None
    assert replay(line(output="x" * 200, output_sha=f"{n}") for n in range(40)).halted_at is None


@pytest.mark.slow
def test_rates_on_the_larger_set():
    with tarfile.open(shared("data/traces-large.tar.xz")) as archive:
        files = {Path(each.name).name: archive.extractfile(each).read() for each in archive if each.isfile()}
    runs = {"resolved": [], "hit_limit": []}
    for name, about in json.loads(files["index.json"]).items():
        steps, halted_at, _ = replay(files[name].decode().split("\n"))
        runs[about["outcome"]].append((steps, steps - (halted_at or steps)))
    assert (len(runs["resolved"]), len(runs["hit_limit"])) == (399, 599)
    assert sum(spared > 0 for _, spared in runs["resolved"]) / 399 <= 0.015
    steps, spared = map(sum, zip(*runs["hit_limit"], strict=True))
    assert spared / steps >= 0.33
