"""No one task, event or step of upkeep holds up the others unseen."""

import json

import pytest

from tests.support.homes import close_call, wait_for, write_call


def test_a_long_run_is_told_of_once_a_day_until_it_ends(home):
    told, begun = home.listen(), home.outside / "begun"
    home.now = "2031-01-04T12:00:00Z"
    home.add("Follow the log", "--script", f"touch {begun}; while :; do date; sleep 0.2; done")
    home.add("Send the invoice", "--script", "true")
    running = home.start("tick")
    wait_for(begun.exists)
    for when, count in (("04T13:00", 0), ("04T14:30", 1), ("04T20:00", 1), ("05T15:00", 2)):
        home.arc("sensors", now=f"2031-01-{when}:00Z")
        assert len(told()) == count
    assert "#2 first" in told()[0] and "arc tasks cancel 1" in told()[0]
    home.arc("tasks", "cancel", 1)
    running.wait(60)
    home.arc("sensors", now="2031-01-05T15:05:00Z")
    assert home.task(2)["status"] == "completed" and home.json("status")["alerts"] == []


def test_a_run_that_died_hours_ago_is_not_called_long(home):
    told = home.listen()
    home.add("Work", "--script", f"touch {home.outside}/begun; sleep 600", now="2031-01-04T12:00:00Z")
    running = home.start("tick", now="2031-01-04T12:00:00Z")
    wait_for((home.outside / "begun").exists)
    running.kill(), running.wait()
    home.arc("tick", now="2031-01-05T12:00:00Z", code=None)
    assert len(told()) == 1 and "crashed" in told()[0]


@pytest.mark.slow
@pytest.mark.parametrize("budget", [{"daily_tokens": 300}, {"daily_usd": 0.0003}])
def test_a_task_too_big_for_a_day_asks_and_lets_the_others_go(home, budget):
    told = home.listen()
    home.model([write_call(f"reports/{number}.md") for number in range(40)])
    home.configure(budget=budget)
    big = home.add("Index the archive", now="2031-01-04T12:00:00Z")
    home.arc("tick", now="2031-01-04T12:01:00Z", code=None)
    assert home.task(big)["status"] == "pending"
    home.arc("tick", now="2031-01-05T12:01:00Z", code=None)
    assert home.task(big)["status"] == "blocked" and any("split the task" in text for text in told())


def test_a_step_of_upkeep_that_fails_stops_nothing_else(home):
    told = home.listen()
    (home.root / "db" / "transcripts" / "999.jsonl").mkdir(parents=True)
    home.add("Work", "--script", "true")
    home.arc("tick")
    assert home.task(1)["status"] == "completed" and "can't delete old transcripts" in told()[0]
    (home.root / "db" / "transcripts" / "999.jsonl").rmdir()
    home.add("More", "--script", "true")
    home.arc("tick")
    assert told()[1:] == ["Recovered: Arc can delete old transcripts again."]


def test_events_pass_one_that_is_refused_which_is_not_lost(home):
    code = (
        "from arc import NewTask, sensor\n@sensor(every='1m')\ndef check(ctx):\n"
        "    for key, subject in ({!r}, ('b', 'Good')):\n"
        "        yield NewTask(subject, source=key, once=True)\n"
    )
    home.write("sensors/desk.py", code.format(("a", " ")))
    for _ in range(2):
        assert "is refused" in home.json("sensors", "run", "desk", code=None)["error"]
    assert [task["subject"] for task in home.tasks()] == ["Good"]
    home.write("sensors/desk.py", code.format(("a", "Mended")))
    home.arc("sensors", "run", "desk")
    assert [task["subject"] for task in home.tasks()] == ["Good", "Mended"]


def test_a_subject_that_is_filled_with_nothing_falls_back(home):
    home.write("inbox/a.txt", "x")
    home.write("sensors/in.toml", 'kind = "files"\nglob = "inbox/*"\n[task]\nsubject = "{stem}"\n')
    home.write("inbox/ .txt", "x")
    home.arc("sensors", "run", "in")
    assert len(home.tasks()) == 2 and all(task["subject"].strip() for task in home.tasks())


def test_unedited_examples_queue_nothing(home):
    for kind in ("schedule", "command", "feed"):
        home.arc("sensors", "new", kind, "--kind", kind)
        assert "enabled = false" in home.read(f"sensors/{kind}.toml")
    for day in (6, 7, 8):
        home.arc("sensors", now=f"2031-01-0{day}T09:00:30Z")
    assert home.tasks() == []


def test_a_proper_close_as_blocked_is_no_error_and_its_transcript_is_whole(home):
    home.model([close_call("blocked", "Which account?"), "I have asked."])
    home.arc("run", "Pay the invoice", code=None)
    run = home.json("why", 1, "--transcript")["runs"][0]
    assert (home.task(1)["status"], run["outcome"]) == ("blocked", "finished")
    assert run["records"] == list(map(json.loads, home.read("db/transcripts/1.jsonl").splitlines()))
