"""The terminal's conversation, and through it what all chats share."""

import json

import pytest

from tests.chat.behaviours import prompt_of
from tests.support.github_server import GitHubServer
from tests.support.homes import arc_call, close_call, wait_for, write_call
from tests.support.hosted_projects import Project
from tests.support.model_server import ModelServer, say


@pytest.mark.slow
def test_say_prints_the_answer_and_shows_the_steps(home):
    home.model([write_call("memory/a.md", text="I will note it."), say("Noted.\n\x1b[2J")])
    done = home.arc("chat", "say", "Note", "this")
    assert done.stdout == "Noted.\n\\x1b[2J\n"
    assert done.stderr.splitlines()[:2] == ["  I will note it.", "  > write_file memory/a.md"]
    assert not home.json("why", 1)["closed_by_fallback"] and "memory/a.md" in home.git("ls-files")


def test_a_conversation_goes_on_until_new_and_a_question_is_answered_by_the_next_line(home):
    model = home.model(
        [close_call("blocked", "Which one?"), say("."), say("The red one it is."), say("Hello.")]
    )
    done = home.arc("chat", stdin="Buy a hat\n\nred\n/new\nHi\n/quit\nunread\n")
    assert done.stdout.splitlines() == [
        "Which one?",
        "The red one it is.",
        "This is a new conversation. Notes and tasks stay.",
        "Hello.",
    ]
    assert [task["thread_id"] for task in home.tasks()] == [1, 2]
    assert "Buy a hat" not in prompt_of(model.requests[-1]).partition("# Task 2")[2]


@pytest.mark.slow
def test_every_command_works_with_the_budget_spent_and_calls_no_model(home):
    model = home.model([write_call("memory/a.md"), say("Done.")])
    home.arc("chat", "say", "Write it")
    home.configure(budget={"daily_usd": 0.0001})
    home.add("Blocked")
    home.arc("tasks", "close", 2, "--status", "blocked", "--summary", "Why?")
    expected = {
        "/status": "today's budget is spent",
        "/tasks": "#2 blocked: Blocked",
        "/why #1": "Changes, committed: memory/a.md",
        "/answer 2 Because\nI say so": "pending again",
        "/cancel 2": "Cancelled task #2",
        "/undo 1": "Reverted",
        "/PAUSE lunch": "Paused",
        "!resume": "Resumed. No model can run yet",
        "/costs": "1 runs",
        "/help": "/reject N [reason]",
    }
    for command, words in expected.items():
        assert words in home.arc("chat", "say", command).stdout
    wrong = {
        "/aprove 1": "Did you mean 'approve'?",
        "/why": "/why N",
        "/why 99": "no task #99",
        "/approve 1": "Nothing",
    }
    for command, words in wrong.items():
        assert words in home.arc("chat", "say", command, code=1).stderr
    assert "can't answer yet: today's budget" in home.arc("chat", "say", "/etc/hosts is odd", code=1).stderr
    assert len(model.requests) == 2 and not (home.root / "memory/a.md").exists()


def test_without_a_back_end_the_message_is_kept_and_the_cause_named(home):
    said = home.json("chat", "say", "Hello", code=1)
    assert "can't answer yet" in said["answer"] and home.task(said["task_id"])["status"] == "pending"
    assert "chat's turn" in home.arc("run", "--id", 1, code=1).stderr
    home.model([say("Hello again.")])
    assert home.arc("chat", "say", "Still there?").stdout == "Hello again.\n" and len(home.tasks()) == 1


def test_turns_use_the_chats_model_and_their_long_work_the_usual_one(home):
    usual = home.model([say("The long result.")])
    with ModelServer([arc_call("tasks", "add", "--subject", "Long"), say("Queued.")]) as quick:
        table = {"backend": "openai", "base_url": f"{quick.url}/v1", "name": "quick"}
        home.configure(models={"quick": table}, chat={"model": "quick"})
        home.arc("chat", "say", "Do the long thing")
    home.arc("tick")
    assert (len(quick.requests), len(usual.requests)) == (2, 1)
    assert "The long result." in home.arc("chat").stderr


@pytest.mark.slow
def test_a_long_conversation_stays_within_the_prompts_budget(home):
    from arc.chat import local
    from arc.tasks import lifecycle

    with home.app() as app:
        for number in range(80):
            task_id = local.send(app, "terminal", f"Question {number}. " + "word " * 2000).task_id
            if number < 79:
                lifecycle.move(app, task_id, "complete", "answer " * 1000)
        budget = app.settings.dispatch.prompt_tokens
    model = home.model([say("Yes.")])
    home.arc("tick")
    prompt = prompt_of(model.requests[0])
    assert len(prompt) / 3.5 < budget and "Question 78." in prompt and "Question 79." in prompt


def test_a_message_sent_again_under_its_ref_is_one_and_a_huge_one_becomes_a_file(home):
    from arc.chat import local

    with home.app() as app:
        for _ in range(2):
            local.send(app, "dashboard", "log line\n" * 20_000, ref="a")
        shown = local.history(app, "dashboard")
    assert [each["from"] for each in shown["messages"]].count("owner") == 1
    assert shown["working"] == [{"task_id": 1, "status": "pending", "cycle_id": None}]
    assert home.sql("SELECT name, bytes FROM attachments") == [("message.txt", 179_999)]


def test_only_reports_without_secrets_go_out_as_files(home):
    from arc.messages.chats import report_files

    home.write("reports/a b.md", "fine")
    home.write("reports/key.md", "it is hunter2-hunter2")
    (home.root / "reports/link.md").symlink_to(home.root / "arc.toml")
    paths = [
        "reports/a%20b.md",
        "reports/key.md",
        "reports/link.md",
        "reports/../arc.toml",
        "SOUL.md",
        "reports",
    ]
    with home.app() as app:
        app.password = "hunter2-hunter2"
        found = report_files.named_in(app, " ".join(f"[x]({path})" for path in [*paths, "x" * 5000]), None)
    assert found == [("a b.md", b"fine")]


def test_a_run_cannot_chat_or_pair(home):
    model = home.model([arc_call("chat", "say", "/approve 1"), arc_call("chat", "pair", "telegram")])
    home.arc("run", "Try it", code=1)
    assert json.dumps(model.requests[-1]).count("Only the owner may use `arc chat`") == 2


@pytest.mark.slow
def test_a_quiet_minute_calls_no_model_and_a_flood_is_capped(home, telegram):
    model = home.model()
    telegram.connect(home, turns_per_minute=1)
    for second, text in (("00", ""), ("01", "one"), ("10", "two"), ("20", "three")):
        if text:
            telegram.write(text)
        home.arc("tick", now=f"2030-01-01T09:00:{second}Z")
        assert len(model.requests) == bool(text)
    home.arc("tick", now="2030-01-01T09:01:30Z")
    assert [task["description"] or task["subject"] for task in home.tasks()] == ["one", "two\n\nthree"]


def test_a_turn_that_was_put_off_goes_on_when_the_owner_writes_again(home):
    model = home.model([arc_call("tasks", "defer", 1, "--at", "5h"), say("."), say("Now, then.")])
    assert "was put off" in home.arc("chat", "say", "Later", code=1).stderr
    assert home.arc("chat", "say", "No, now").stdout == "Now, then.\n"
    assert "The owner added: No, now" in prompt_of(model.requests[-1])


def test_a_typed_approval_holds_for_the_version_last_shown(home):
    home.arc("chat", "say", "/tasks")
    task = home.add("Draft", "--review", "--script", "date +%N > reports/draft.md")
    home.arc("tick")
    assert f"Approve: /approve {task} v" in home.arc("chat").stderr
    home.arc("tasks", "reply", task, "Again")
    with home.app() as app:
        from arc.dispatch import tick

        tick.dispatch(app)
    assert "has changed since" in home.arc("chat", "say", f"/approve {task}", code=1).stderr
    assert "Merged: reports/draft.md" in home.arc("chat", "say", f"/approve {task}").stdout


def test_a_reply_to_a_turn_from_elsewhere_is_a_turn_and_waits_in_no_queue(home):
    home.model([say("One."), say("Two.")])
    home.arc("chat", "say", "Count")
    home.arc("tasks", "reply", 1, "Go on")
    assert home.arc("chat", "say", "Quickly").stdout == "Two.\n"


@pytest.mark.slow
def test_publish_pushes_only_the_version_shown(home):
    home.arc("chat", "say", "/tasks")
    with GitHubServer() as github:
        project = Project.on_disk(home, github)
        task = home.add("Mend it", "--repo", "widgets", "--script", "seq 2000 > a.txt")
        home.arc("tick")
        assert f"All of it: arc changes show {task}" in home.arc("chat").stderr
        branch = home.task(task)["branch"]
        shown = project.git("rev-parse", branch)
        project.git("switch", "-q", branch)
        home.write("../widgets/b.txt", "unseen\n")
        project.git("add", "b.txt")
        project.git("commit", "-q", "-m", "More")
        assert "has changed since" in home.arc("chat", "say", f"/publish {task}", code=1).stderr
        assert github.pulls() == []

        project.git("reset", "-q", "--hard", shown)
        assert "Opened" in home.arc("chat", "say", f"/publish {task}").stdout
        assert len(github.pulls()) == 1 and project.remote()[branch] == shown
    assert "no branch" in home.arc("chat", "say", f"/publish {home.add('Plain')}", code=1).stderr


@pytest.mark.slow
def test_a_slow_publish_holds_up_only_what_must_follow_it(home, telegram):
    project, pushing = Project.on_disk(home), home.outside / "pushing"
    hook = home.write(
        "../acme/widgets.git/hooks/pre-receive",
        f"#!/bin/sh\ntouch {pushing}\nwhile [ -e {pushing} ]; do sleep 0.05; done\n",
    )
    hook.chmod(0o755)
    home.arc("sensors")
    task = home.add("Mend it", "--repo", "widgets", "--script", "echo a > a.txt")
    home.start("serve")
    wait_for(telegram.texts)
    before = len(telegram.texts())
    try:
        telegram.write(f"/diff {task}")
        wait_for(lambda: len(telegram.texts()) > before)
        telegram.write(f"/publish {task}")
        wait_for(pushing.exists)
        telegram.write(f"/reject {task}")
        telegram.write("/pause")
        assert wait_for(lambda: telegram.texts()[before + 1 :], 20)[0].startswith("Paused")
    finally:
        pushing.unlink(missing_ok=True)
    wait_for(lambda: len(telegram.texts()) >= before + 4)
    assert "is pushed" in telegram.texts()[before + 2] and home.task(task)["branch"] in project.remote()
