import json
import os
import pty
import subprocess

import pytest

from tests.support import fake_claude as claude
from tests.support.homes import ARC, arc_call, close_call, is_running, write_call
from tests.support.model_server import call, calls, cut, empty, fail, hang, say
from tests.support.web_server import WebServer

LATER = "2030-01-01T0{}:00:00Z"


def fake(home, *steps):
    home.env["PATH"] = f"{home.outside / 'bin'}:{home.env['PATH']}"
    home.configure(model={"backend": "auto"})
    return claude.FakeClaude(home.outside / "bin", steps)


@pytest.mark.parametrize("backend", ["openai", "anthropic"])
def test_the_model_works_closes_its_task_and_is_paid_for(home, backend):
    usage = {"input": 1000, "output": 100, "cache_read": 400}
    home.model(
        [write_call("memory/tips.md", usage=usage), close_call(summary="Wrote tips"), say("Bye")], backend
    )
    [ran] = home.json("run", "Write tips")["tasks"]
    assert (ran["status"], ran["result_summary"], ran["tokens_in"], ran["tokens_out"]) == (
        "completed",
        "Wrote tips",
        1600,
        140,
    )
    assert (ran["cycle"]["cache_read_tokens"], ran["cycle"]["steps"], ran["cost_usd"]) == (400, 2, 0.00174)
    assert home.json("status")["cost_today_usd"] == 0.00174
    assert home.git("show", "--name-only", "--format=%s").split("\n") == [
        "Write tips (task #1)",
        "",
        "memory/tips.md",
    ]
    kinds = [json.loads(line)["type"] for line in home.read("db/transcripts/1.jsonl").splitlines()]
    assert [kind for kind in kinds if kind != "usage"] == [
        "prompt",
        *["tool_call", "tool_result"] * 2,
        "text",
        "end",
    ]
    assert home.sql("SELECT * FROM journal WHERE action = 'fallback'") == []


def test_the_fallback_completes_a_clean_finish_and_says_so(home):
    alerts = home.listen()
    home.model([say("The answer is 4.")])
    home.add("Add", "--notify")
    home.arc("run")
    assert (home.task(1)["status"], home.task(1)["result_summary"]) == ("completed", "The answer is 4.")
    assert "fallback" in home.arc("why", 1).stdout
    assert alerts() == ["Task #1 (Add) completed: The answer is 4."]


@pytest.mark.parametrize(
    ("script", "status", "reason"),
    [
        ([empty()], "pending", "Attempt 1 of 3"),
        ([cut()], "pending", "Attempt 1 of 3"),
        ([fail(400)], "failed", "400"),
        ([write_call("arc.toml"), call("shell", {"command": "ls"}), say("All done!")], "failed", "denied"),
        (
            [arc_call("tasks", "phase", "a"), arc_call("pause"), say("All done!")],
            "failed",
            "denied: arc pause",
        ),
        ([close_call("failure"), say("I could not")], "failed", "I could not"),
        ([fail(400, message="Your credit balance is too low to access the API.")], "pending", "Add credit"),
        ([close_call("failed", "No way"), say("Sorry")], "failed", "No way"),
    ],
)
def test_what_is_not_a_clean_finish_is_never_completed(home, script, status, reason):
    home.model(script)
    done = home.arc("run", "Try", code=1)
    assert (home.task(1)["status"], reason in done.stdout) == (status, True)


def test_a_cut_off_run_backs_off_is_told_what_was_tried_and_fails_in_the_end(home):
    server = home.model([write_call("reports/half.md"), *[empty()] * 9])
    home.arc("run", "Try", code=1, now=LATER.format(0))
    assert home.json("run", now=LATER.format(0))["tasks"] == []
    for hour in (1, 2):
        home.arc("run", code=1, now=LATER.format(hour))
    assert "write_file reports/half.md" in json.dumps(server.requests[-1])
    task = home.task(1)
    assert (task["status"], task["attempt_count"], task["cost_usd"] > 0) == ("failed", 3, True)
    server.script = []
    home.arc("tasks", "retry", 1)
    home.arc("run")
    assert home.task(1)["status"] == "completed"


def test_a_check_decides_also_when_the_model_closes_the_task(home):
    server = home.model(
        [close_call(), write_call("reports/a.md"), close_call(), say("Done"), say("Done, honestly")]
    )
    home.add("Mends it", "--check", "test -f reports/a.md")
    home.add("Only claims it", "--check", "echo missing; false")
    home.arc("run", "--drain", code=1)
    assert "is not done" in server.requests[1]["messages"][-1]["content"]
    assert [task["status"] for task in home.tasks()] == ["completed", "pending"]
    assert "missing" in home.arc("prompt", 2).stdout


def test_an_error_after_the_close_changes_nothing(home):
    close = claude.shell("arc tasks close $ARC_TASK_ID --status completed --summary Sent")
    again = claude.shell("arc tasks close $ARC_TASK_ID --status failed --summary Twice")
    program = fake(home, close, again, claude.stderr("x", 1_000_000), claude.exit_with(1))
    home.arc("run", "Send the report")
    home.arc("tick", now=LATER.format(0))
    assert (home.task(1)["status"], home.task(1)["result_summary"], len(program.calls)) == (
        "completed",
        "Sent",
        1,
    )


@pytest.mark.slow
def test_a_silent_model_is_ended_as_a_group_with_its_reason_transcript_and_cost(make_home):
    said = claude.assistant("Thinking", usage={"input_tokens": 5000, "output_tokens": 1})
    # The time that it takes to start is silence too, so a busy machine needs a longer limit.
    for limit in ("3s", "12s", "48s"):
        home = make_home()
        home.configure(dispatch={"silence_timeout": limit}, model={"price": {"input": 1, "output": 1}})
        fake(home, claude.shell("sleep 300 & echo $! > grandchild"), said, claude.sleep(300))
        assert f"silent for {limit}" in home.arc("run", "Think", code=1).stdout
        if "Thinking" in str([path.read_text() for path in home.root.glob("db/transcripts/*")]):
            break
    assert not is_running(home.read("grandchild"))
    assert home.task(1)["cost_usd"] >= 0.005 and "Thinking" in home.read("db/transcripts/1.jsonl")


@pytest.mark.slow
def test_an_unknown_price_is_unknown_and_the_providers_own_total_counts(home, make_home):
    home.model([say("Hi")])
    home.configure(model={"price": {}})
    assert "cost unknown" in home.arc("run", "Greet").stdout
    assert home.task(1)["cost_usd"] is None and "unknown" in home.arc("status").stdout
    other = make_home()
    fake(other, claude.assistant("Hi", usage={"input_tokens": 9}), claude.result(total_cost_usd=0.25))
    other.arc("run", "Greet")
    assert (other.task(1)["cost_usd"], other.json("status")["unpriced_tokens_today"]) == (0.25, 0)


def test_a_gateways_total_keeps_the_estimate_of_a_reply_that_it_leaves_out(home):
    unbilled = write_call("memory/a.md", usage={"input": 1_000_000, "output": 1})
    home.model([unbilled, say("Done", usage={"cost": 0.25})])
    home.configure(model={"price": {}, "name": "claude-haiku-4-5", "context_tokens": 10_000_000})
    home.arc("run", "Work")
    assert home.task(1)["cost_usd"] == pytest.approx(1.25, abs=0.001)


def test_a_blocked_task_asks_once_and_resumes_with_the_answer(home):
    alerts = home.listen()
    server = home.model([close_call("blocked", "Which colour?"), say("Waiting")])
    home.arc("run", "Paint")
    for hour in (0, 1):
        home.arc("tick", now=LATER.format(hour))
    assert (len(server.requests), len(alerts()), "arc tasks answer 1" in alerts()[0]) == (2, 1, True)
    assert "Which colour?" in home.arc("status").stdout and "ago" in home.arc("tasks").stdout
    home.arc("tasks", "answer", 1, "Teal, please")
    home.arc("run")
    assert "Teal, please" in json.dumps(server.requests[-1])
    assert (home.task(1)["status"], home.json("status")["alerts"]) == ("completed", [])


def test_a_task_defers_itself_at_no_cost_in_attempts_and_expires_with_no_call(home):
    server = home.model([arc_call("tasks", "defer", "--at", "2h"), say("Later")])
    home.add("Cool down", "--expires", "3h", now=LATER.format(0))
    home.arc("tick", now=LATER.format(0))
    assert (home.task(1)["status"], home.task(1)["attempt_count"]) == ("pending", 0)
    home.arc("tick", now=LATER.format(1))
    home.arc("tick", now=LATER.format(4))
    assert (home.task(1)["status"], len(server.requests)) == ("cancelled", 2)


def test_a_loop_is_halted_explained_and_told_to_the_next_attempt(home):
    edit = call("edit_file", {"path": "memory/MEMORY.md", "old": "absent", "new": "x"})
    server = home.model(lambda body: edit)
    home.arc("run", "Edit", code=1)
    assert len(server.requests) == 3
    explained = home.arc("why", 1).stdout
    assert "Same error on 'memory/MEMORY.md' repeated 3 times" in explained and "Step 3" in explained
    home.arc("tasks", "retry", 1)
    assert "repeated 3 times" in home.arc("prompt", 1).stdout


def test_declared_phases_and_waits_reach_the_watch(home):
    edit = call("edit_file", {"path": "memory/MEMORY.md", "old": "absent", "new": "x"})
    polls = calls(*[call("read_file", {"path": "SOUL.md"})] * 30)
    home.model(
        [
            edit,
            edit,
            arc_call("tasks", "phase", "two"),
            edit,
            arc_call("tasks", "wait", "5m"),
            polls,
            say("Done"),
        ]
    )
    home.add("Excused")
    assert home.json("run")["tasks"][0]["cycle"]["watch"]["phases"][-1]["name"] == "two"
    home.model([polls, say("Done")])
    assert "HALTED" in home.arc("run", "Not excused", code=1).stdout


@pytest.mark.slow
def test_a_thousand_productive_steps_finish(home):
    writes = [write_call(f"reports/{number % 10}.md", f"version {number}") for number in range(1000)]
    home.model([calls(*writes[start : start + 100]) for start in range(0, 1000, 100)])
    [ran] = home.json("run", "Refactor")["tasks"]
    assert (ran["status"], ran["cycle"]["steps"]) == ("completed", 1000)


def test_a_tool_has_a_timeout_and_a_run_a_memory_cap(home):
    home.configure(dispatch={"shell": True, "tool_timeout": "1s", "memory_mb": 150})
    home.model([call("shell", {"command": "sleep 300"}), hang()])
    assert "no result in 1 seconds" in home.arc("run", "Wait", code=1).stdout
    home.add("Grow", "--script", "python -c 'import time; x = b\"x\" * 200_000_000; time.sleep(300)'")
    assert "dispatch.memory_mb" in home.arc("run", code=1).stdout


def test_a_terminal_sees_the_steps(home):
    home.model([write_call("reports/a.md"), say("Done \x1b[2J")])
    ours, theirs = pty.openpty()
    subprocess.run([ARC, "run", "Write"], cwd=home.root, env=home.env, stdout=theirs, check=True)
    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert "> write_file reports/a.md" in shown and "Committed" in shown and "\x1b[2J" not in shown


@pytest.mark.slow
def test_a_back_end_that_fails_on_every_task_pauses_the_queue_at_the_third(home):
    alerts = home.listen()
    fake(home, claude.stderr("error: unknown option"), claude.exit_with(1))
    for _ in range(4):
        home.add()
    for hour in (1, 2):
        home.arc("tick", now=LATER.format(hour), code=1)
        assert [task["status"] for task in home.tasks()] == ["pending"] * 4
    [told] = alerts()
    assert "unknown option" in told and "#1 and #2" in told
    fake(home, claude.result("Done"))
    for hour in (3, 4):
        home.arc("tick", now=LATER.format(hour))
    assert [task["status"] for task in home.tasks()] == ["completed"] * 4 and "Recovered" in alerts()[1]


def test_a_run_that_is_done_again_adds_its_follow_up_once(home):
    adding = arc_call("tasks", "add", "--subject", "Child", "--at", "9d")
    home.model([adding, cut(), adding, say("Done")])
    home.arc("run", "Parent", now=LATER.format(1), code=1)
    home.arc("run", now=LATER.format(2))
    assert [(task["subject"], task["status"]) for task in home.tasks()] == [
        ("Parent", "completed"),
        ("Child", "pending"),
    ]


def test_the_owners_script_can_back_the_home_up_and_no_more(home):
    home.add("Nightly", "--script", "arc backup ../nightly.tgz && ! arc creds list")
    home.add("From outside", "--script", "arc backup ../other.tgz", "--untrusted")
    home.arc("tick", code=1)
    assert [path.name for path in home.outside.glob("*.tgz")] == ["nightly.tgz"]
    assert home.task(1)["status"] == "completed"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "status", "cost"),
    [
        ({"result": "Invalid API key · Please run /login", "is_error": True}, "pending", 0.3),
        ({"result": ""}, "pending", 0.3),
        ({"result": "Done", "permission_denials": [{"tool_name": "Bash"}]}, "failed", 0.3),
    ],
)
def test_a_sparse_stream_from_claude_is_read_with_care(home, ending, status, cost):
    content = [{"type": "text", "text": "Let me look"}, {"type": "tool_use", "name": "Bash", "input": {}}]
    message = {"model": "claude-sonnet-4-5", "content": content, "usage": {"input_tokens": 100_000}}
    fake(home, {"type": "assistant", "message": message}, {"type": "result", "total_cost_usd": 0, **ending})
    home.arc("run", "Look", code=1)
    assert (home.task(1)["status"], home.task(1)["cost_usd"]) == (status, cost)


@pytest.mark.parametrize(
    ("backend", "body"),
    [
        ("openai", {"choices": [{"message": {"content": "Whole"}}]}),
        ("anthropic", {"content": [{"type": "text", "text": "Whole"}], "stop_reason": "end_turn"}),
    ],
)
def test_a_gateway_that_does_not_stream(home, backend, body):
    home.model(backend=backend)
    with WebServer(lambda request: body) as gateway:
        home.configure(model={"base_url": gateway.url})
        assert "completed: Whole" in home.arc("run", "Ask").stdout
