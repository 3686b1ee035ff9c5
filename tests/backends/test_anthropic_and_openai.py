"""The two API back ends and their shared loop, over HTTP against the strict mock."""

import json
import os
import random
import socket
import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from arc import clock
from arc.backends import anthropic, loop, openai
from arc.backends.events import End, Pulse, Text, ToolCall, ToolResult, Usage
from arc.backends.request import Access, Request
from arc.backends.toolbox import Toolbox
from tests.support.model_server import ModelServer, call, calls, cut, empty, fail, hang, say
from tests.support.stand_in_broker import stand_in_broker

only_anthropic = pytest.mark.parametrize("backend", [anthropic], ids=["anthropic"])
only_openai = pytest.mark.parametrize("backend", [openai], ids=["openai"])
WRITE = call("write_file", {"path": "a.md", "content": "é"})
NOW = datetime(2026, 3, 1, 9, tzinfo=UTC)


@pytest.fixture(params=[anthropic, openai], ids=["anthropic", "openai"])
def backend(request):
    return request.param


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server
    assert [problem for problem in server.refusals if "too long" not in problem] == []


@pytest.fixture
def slept(monkeypatch):
    waits = []
    monkeypatch.setattr(loop, "time", SimpleNamespace(sleep=waits.append, monotonic=time.monotonic))
    clock.replace(lambda: NOW)
    yield waits
    clock.replace(None)


@pytest.fixture
def start(backend, server, slept, tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    # Loading the machine's certificates would take most of each test's time.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    for prefix in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{prefix}_API_KEY", "dummy\n")
        monkeypatch.setenv(f"{prefix}_BASE_URL", server.url)

    def guide(asked):
        is_known = asked["arguments"] == ["skills", "show", "--name", "poet", "--agent"]
        return (0, "Rhyme.\n", "") if is_known else (1, "", "")

    def start(*script, **changes):
        server.script = script[0] if script and callable(script[0]) else script
        access = Access(str(tmp_path), [str(tmp_path)], [str(tmp_path)])
        request = replace(Request(1, ["Soul.", "Rules."], "The task.", access, variables), **changes)
        return backend.run(request, Toolbox(request))

    with stand_in_broker(guide) as variables:
        yield start


@pytest.fixture
def run(start):
    def run(*script, **changes):
        events = [event for event in start(*script, **changes) if not isinstance(event, Pulse)]
        assert of(End, events) == events[-1:]
        assert sorted(c.id for c in of(ToolCall, events)) == sorted({r.id for r in of(ToolResult, events)})
        return events

    return run


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def total(events):
    names = ("input", "output", "cache_read")
    return [sum(getattr(usage, name) for usage in of(Usage, events)) for name in names]


def test_tools_run_and_their_results_go_back(run, server, tmp_path):
    used = {"input": 7, "output": 30, "cache_read": 500}
    both = calls(WRITE, ("read_file", {"path": "a.md"}), text="First this.", thinking="Hm.", usage=used)
    events = run(both, say("All written."))
    assert (tmp_path / "a.md").read_text() == of(ToolResult, events)[1].output == "é"
    assert of(Text, events) == [Text("First this."), Text("All written.")]
    assert events[-1] == End("finished", "All written.")
    assert total(events) == [107, 50, 500]
    assert all(word in json.dumps(server.requests[1]) for word in ("Soul.", "Rules.", "Hm.", "Wrote 2 bytes"))
    assert {"dummy", "Bearer dummy"} & set(server.headers[0].values())


def test_a_reply_is_counted_and_its_call_announced_before_it_runs(start, tmp_path):
    before = []
    for event in (events := start(WRITE)):
        if isinstance(event, ToolCall):
            break
        before.append(event)
    events.close()
    assert total(before) == [100, 20, 0]
    assert not (tmp_path / "a.md").exists()


@only_anthropic
def test_input_is_counted_while_the_reply_still_hangs(start):
    events = start(hang(usage={"cache_write": 9}))
    assert next(events) == Usage(100, 1, 0, 9, anthropic.DEFAULT_MODEL, begins_reply=True)
    events.close()


def test_pulses_are_throttled(start, monkeypatch):
    ticks = iter(range(1000))
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: next(ticks) * 0.3))
    assert 1 <= len(of(Pulse, start(calls(*[WRITE] * 8)))) <= 6


@only_anthropic
def test_cache_markers_are_on_the_stable_parts_and_the_tail(run, server):
    run(WRITE, WRITE, system=["a", " ", "b", "c", "d", "e"])
    for body in server.requests:
        assert [block["text"] for block in body["system"] if "cache_control" in block] == ["a", "b", "e"]
        assert "cache_control" in body["messages"][-1]["content"][-1]


@pytest.mark.parametrize(
    "arguments", ['{"path": "a.md", "content": "x', "[1]", '{"a": NaN}', "[" * 5000], ids=len
)
def test_malformed_arguments_are_an_error_that_the_model_reads(run, tmp_path, arguments):
    events = run(call("write_file", arguments))
    assert "one JSON object" in of(ToolResult, events)[0].output
    assert events[-1].outcome == "finished" and not (tmp_path / "a.md").exists()


def test_text_that_cannot_be_encoded_does_not_end_the_run(run):
    events = run(call("write_file", {"path": "a", "content": "\ud83d"}, text="\ud83d\0"), task="\udcff")
    assert of(ToolResult, events)[0].ok and events[-1].outcome == "finished"


@pytest.mark.parametrize(
    ("script", "outcome", "requests"),
    [
        ([say("Yes.", stop_reason="stop_sequence")], "finished", 1),
        ([say("No.", stop_reason="refusal")], "error", 1),
        ([say("Eh.", stop_reason="something_new")], "cut_off", 1),
        ([say("Calling.", stop_reason="tool_use")], "finished", 2),
        ([say("", stop_reason="max_tokens")] * 9, "cut_off", 3),
        ([say(" ")], "cut_off", 1),
        ([WRITE, say("")], "finished", 3),
        ([WRITE, *[say("")] * 9], "cut_off", 4),
        ([empty()], "cut_off", 1),
        ([WRITE, cut()], "cut_off", 2),
        ([fail(400)], "error", 1),
    ],
)
def test_how_a_run_ends(run, server, script, outcome, requests):
    assert (run(*script)[-1].outcome, len(server.requests)) == (outcome, requests)


@pytest.mark.slow
@only_anthropic
def test_every_stop_reason_of_the_sdk_is_handled(run):
    from typing import get_args

    from anthropic.types import StopReason

    outcomes = {name: run(say("So.", stop_reason=name))[-1].outcome for name in get_args(StopReason)}
    failing = {name: outcome for name, outcome in outcomes.items() if outcome != "finished"}
    assert failing == {"refusal": "error", "model_context_window_exceeded": "error"}


@pytest.mark.parametrize("stop", ["max_tokens", "refusal", "schema_enforcement_failed"])
def test_the_calls_of_an_unfinished_reply_do_not_run(run, stop):
    assert not of(ToolCall, run(replace(WRITE, stop_reason=stop)))


def test_an_answer_cut_by_the_length_limit_is_continued(run):
    assert run(say("One, ", stop_reason="max_tokens"), say("two."))[-1] == End("finished", "One, two.")


def test_a_cut_stream_runs_nothing_and_is_still_counted(run):
    events = run(cut("word " * 70, calls=WRITE.calls))
    assert events[-1].outcome == "cut_off" and not of(ToolCall, events)
    assert min(total(events)[:2]) >= 100


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (fail(401), "login"),
        (fail(402), "login"),
        (fail(403), "login"),
        (fail(429, code="insufficient_quota"), "login"),
        (fail(400, details={"error_code": "enforced_spend_limit_reached"}), "login"),
        (fail(404), "setup"),
        (fail(429, message="invalid key; prompt is too long"), "rate_limit"),
        (fail(429, midstream=True), "rate_limit"),
        (fail(500), "overloaded"),
        (fail(529), "overloaded"),
        (fail(529, midstream=True), "overloaded"),
        (fail(400, message="429 rate limit overloaded"), None),
    ],
)
def test_failures_are_told_apart_by_status_and_type_with_no_hidden_retry(run, server, reply, kind):
    end = run(reply)[-1]
    assert (end.outcome, end.outage, end.resume_at) == ("outage" if kind else "error", kind, None)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("header", "resume_at"),
    [
        ("3600", "2026-03-01T10:00:00.001Z"),
        ("Sun, 01 Mar 2026 11:00:00 GMT", "2026-03-01T11:00:00.001Z"),
        ("1e300", "2026-04-02T09:00:00.001Z"),
    ],
)
def test_a_distant_reset_ends_the_run_with_its_time(run, server, header, resume_at):
    assert run(WRITE, fail(429, {"retry-after": header}))[-1].resume_at == resume_at
    assert len(server.requests) == 2


@only_openai
@pytest.mark.parametrize("header", ["soon", "nan", "-5"])
def test_a_senseless_reset_is_none(run, header):
    end = run(fail(429, {"retry-after": header}))[-1]
    assert (end.outage, end.resume_at) == ("rate_limit", None)


def test_a_blip_after_work_began_is_waited_out_but_not_for_ever(run, slept):
    events = run(WRITE, fail(529), fail(429, {"retry-after": "20"}))
    assert events[-1].outcome == "finished" and len(of(ToolCall, events)) == 1
    assert slept == [1, 20.001]
    assert run(WRITE, *[fail(503)] * 4)[-1].outage == "overloaded"


def test_a_closed_port_is_a_network_outage(run):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        end = run(base_url=f"http://me:hunter2@127.0.0.1:{unheard.getsockname()[1]}")[-1]
    assert end.outage == "network" and "hunter2" not in end.text


def test_a_wrong_address_or_key_is_a_matter_of_setup(run, server, monkeypatch):
    assert run(base_url="127.0.0.1")[-1].outage == "setup"
    assert run(base_url=f"{server.url}/wrong", model="m")[-1].outage == "setup"
    assert run(base_url=f"{server.url}/v1/")[-1].outcome == "finished"
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "hunter2\nmore")
    end = run()[-1]
    assert end.outage == "setup" and "hunter2" not in end.text


def reading(tmp_path, count, **options):
    sizes = random.Random(1).choices([10, 500, 3000, 40_000], [8, 4, 2, 1], k=count)
    for size in set(sizes):
        (tmp_path / str(size)).write_text("some text\n" * (size // 10))
    return [call("read_file", {"path": str(size)}, **options) for size in sizes]


@pytest.mark.slow
def test_a_long_run_stays_inside_the_window(run, backend, server, tmp_path):
    steps, per_reply = (1000, 5) if backend is openai else (50, 1)
    reads = reading(tmp_path, steps)
    server.context_tokens = 4000
    events = run(
        *(calls(*reads[at : at + per_reply]) for at in range(0, steps, per_reply)), context_tokens=4000
    )
    assert events[-1].outcome == "finished" and len(of(ToolResult, events)) == steps
    assert server.refusals == []
    last = json.dumps(server.requests[-1])
    assert all(words in last for words in ("Soul.", "The task.", "steps are not shown"))


def test_old_results_go_before_old_turns_and_the_newest_stays_whole(run, server, tmp_path):
    (tmp_path / "big").write_text("line\n" * 1500)
    run(*[call("read_file", {"path": "big"})] * 12, context_tokens=32_000)
    last = server.requests[-1]["messages"]
    assert "characters left out" in json.dumps(last[:5]) and "not shown" not in json.dumps(last)
    assert json.dumps(last[-1]).count("line") == 1500


@only_anthropic
def test_thinking_goes_back_only_after_the_messages_that_it_was_made_from(run, server, tmp_path):
    def plain(messages):
        return json.dumps(messages).replace(', "cache_control": {"type": "ephemeral"}', "")

    run(*reading(tmp_path, 30, thinking="Hm."), context_tokens=4000)
    prompts = [body["messages"] for body in server.requests]
    known = {plain(messages) for messages in prompts}
    prefixes = [
        plain(messages[:place])
        for messages in prompts
        for place, message in enumerate(messages)
        if message["content"][0]["type"] == "thinking"
    ]
    assert prefixes and set(prefixes) <= known and "left out" in "".join(known)


def test_a_window_smaller_than_believed_is_learnt(run, server, tmp_path):
    server.context_tokens = 4000
    assert run(*reading(tmp_path, 60))[-1].outcome == "finished"
    assert 1 <= len(server.refusals) <= 8


def test_a_task_that_cannot_fit_fails_and_says_what_to_set(run, server):
    server.context_tokens = 4000
    end = run(task="word " * 5000)[-1]
    assert end.outcome == "error" and "context_tokens" in end.text and len(server.requests) == 1


def test_a_subagent_has_a_fresh_context_and_reports_back(run, server):
    delegate = call("subagent", {"skill": "poet", "task": "Write a verse."})
    events = run(delegate, WRITE, delegate, say("A verse."), say("Got it."))
    inner, outer = json.dumps(server.requests[1]), json.dumps(server.requests[-1])
    assert "Rhyme." in inner and "Write a verse." in inner
    assert not any(words in inner for words in ("Soul.", "The task.", "subagent"))
    assert "A verse." in outer and "Rhyme." not in outer and "a.md" not in outer
    assert [result.ok for result in of(ToolResult, events)] == [True, False, True]
    assert total(events)[0] == 500 and events[-1] == End("finished", "Got it.")


def test_a_subagents_failure_is_a_result_but_its_outage_ends_the_run(run):
    delegate = call("subagent", {"skill": "poet", "task": "Go."})
    events = run(call("subagent", {"skill": "absent", "task": "Go."}), call("subagent", {}), delegate, cut())
    assert [result.ok for result in of(ToolResult, events)] == [False] * 3
    assert events[-1].outcome == "finished"
    assert run(delegate, fail(401))[-1].outage == "login"


@only_openai
def test_with_no_name_the_only_model_is_used_or_the_choice_is_shown(run, server):
    assert of(Usage, run())[0].model == server.requests[0]["model"] == "mock-model"
    server.models = ["one", "two"]
    end = run()[-1]
    assert end.outage == "setup" and "one, two" in end.text


@only_openai
def test_the_servers_cost_is_summed_and_missing_counts_are_estimated(run):
    events = run(replace(WRITE, usage={"cost": 0.25}), say("Done.", usage={"cost": 0.5}))
    assert [usage.total_usd for usage in of(Usage, events)] == [0.25, 0.75]
    assert min(total(run(say("Some words.", usage=False)))[:2]) > 0


@only_openai
def test_the_reply_limit_takes_its_new_name_where_the_old_is_refused(run, server):
    refusal = fail(400, code="unsupported_parameter", param="max_tokens")
    assert run(refusal, reply_tokens=99)[-1].outcome == "finished"
    assert server.requests[1]["max_completion_tokens"] == 99 and "max_tokens" not in server.requests[1]
    assert run(refusal, refusal)[-1].outcome == "error"


@only_openai
def test_thinking_left_in_the_text_is_not_the_result(run):
    assert run(say("<think>Hm.</think>\nYes."))[-1] == End("finished", "Yes.")


@pytest.mark.parametrize(
    ("module", "settings", "environment", "wanted"),
    [
        (anthropic, {}, {"ANTHROPIC_API_KEY": " "}, "ANTHROPIC_API_KEY"),
        (anthropic, {}, {"ANTHROPIC_AUTH_TOKEN": "t"}, None),
        (openai, {}, {}, "base_url"),
        (openai, {}, {"OPENAI_API_KEY": "k"}, "name"),
        (openai, {"name": "m"}, {"OPENAI_API_KEY": "k"}, None),
        (openai, {"base_url": "http://localhost"}, {}, None),
    ],
)
def test_what_is_missing(module, settings, environment, wanted):
    said = module.BACKEND.missing(SimpleNamespace(**{"name": "", "base_url": "", **settings}), environment)
    assert wanted in said if wanted else said is None


def test_importing_loads_no_client():
    code = "import sys, arc.backends.anthropic, arc.backends.openai, arc.backends.prices; print(*sys.modules)"
    assert not {"anthropic", "httpx2"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


@pytest.mark.parametrize(
    ("steps", "usage", "outcome", "outage"),
    [
        ([], False, "outage", "login"),
        ([WRITE], False, "outage", "login"),
        ([], None, "cut_off", None),
        ([WRITE], None, "finished", None),
    ],
    ids=["at once", "in mid-run", "with made-up counts", "the model's own finding"],
)
def test_a_gateways_error_in_the_place_of_an_answer_is_none(run, steps, usage, outcome, outage):
    counts = {"output": 0} if usage is False else usage
    end = run(*steps, say("Error: 401 Unauthorized", usage=counts))[-1]
    assert (end.outcome, end.outage) == (outcome, outage) and "401 Unauthorized" in end.text
