import random

import pytest

from arc.errors import InvalidTransitionError
from arc.tasks import lifecycle, queue
from arc.tasks.new import NewTask


def test_a_task_has_the_contracts_fields_and_words(home):
    flags = ("--description", "More", "--priority", "2", "--source", "mail:1")
    assert home.arc("tasks", "add", "--subject", "First", *flags).stdout == "Created task #1: First\n"
    closed = home.arc("tasks", "close", "--id", 1, "--status", "completed", "--summary", "Did it")
    assert closed.stdout == "Closed task #1 as completed\n"
    task = home.task(1)
    expected = {
        "id": 1,
        "subject": "First",
        "description": "More",
        "skills": [],
        "priority": 2,
        "source": "mail:1",
    }
    expected |= {"status": "completed", "parent_id": None, "scheduled_for": None, "started_at": None}
    expected |= {
        "result_summary": "Did it",
        "cost_usd": 0,
        "tokens_in": 0,
        "tokens_out": 0,
        "attempt_count": 0,
    }
    assert {name: task[name] for name in expected} == expected
    assert task["created_at"].endswith("Z") and task["completed_at"] >= task["created_at"]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--subject", "  "], "subject"),
        (["--subject", "x" * 1001], "1,000"),
        (["--priority", "abc"], "priority"),
        (["--priority", "11"], "priority"),
        (["--priority", "0"], "priority"),
        (["--skills", "nonesuch"], "nonesuch"),
        (["--parent", "99"], "#99"),
        (["--parent", "9" * 30], "parent"),
        (["--after", "99"], "#99"),
        (["--at", "next thursday"], "write the date"),
        (["--at", "some day"], "not a time"),
        (["--at", "2026-02-30"], "not a time"),
        (["--at", "2h", "--expires", "1h"], "expire"),
        (["--template", "../SOUL"], "templates/"),
        (["--workdir", "nowhere"], "not a folder"),
        (["--workdir", "db"], "store"),
        (["--script", ""], "empty"),
        (["--dedup"], "--source"),
        (["--colour", "red"], "--colour"),
    ],
)
def test_bad_input_is_refused_when_the_task_is_added(home, flags, named):
    # A Monday, when "next thursday" could be in this week or the next.
    home.now = "2030-06-03T12:00:00Z"
    assert named in home.arc("tasks", "add", "--subject", "Fine", *flags, code=2).stderr
    assert home.sql("SELECT * FROM tasks") == []


def test_the_list_is_in_dispatch_order_and_limited(home):
    with home.app() as app:
        for number in range(25):
            queue.add(app, NewTask(f"Task {number}", priority=9 - number % 3))
    listed = home.json("tasks")
    assert len(listed) == 20
    assert [(t["priority"], t["id"]) for t in listed] == sorted((t["priority"], t["id"]) for t in listed)
    assert listed[0]["id"] == 3
    home.arc("tasks", "cancel", 3)
    assert [t["id"] for t in home.json("tasks", "--status", "cancelled")] == [3]
    assert home.json("tasks", "list", "--status", "in_progress") == []
    assert "pending" in home.arc("tasks", "--status", "pendign", code=2).stderr


def test_dedup_names_the_open_task_and_lets_a_later_one_in(home):
    first = home.add("One", "--source", "k")
    again = ("tasks", "add", "--subject", "Two", "--source", "k", "--dedup")
    assert f"#{first}" in home.arc(*again).stdout
    home.arc("tasks", "close", first, "--status", "failed", "--summary", "No")
    assert home.arc(*again).stdout.startswith("Created task #2")


def test_twenty_adds_at_once_all_succeed_and_deduplicate_atomically(home):
    flags = ["--source", "same", "--dedup"]
    started = [home.start("tasks", "add", "--subject", f"T{n}", *(flags if n % 2 else [])) for n in range(20)]
    assert [process.wait() for process in started] == [0] * 20
    assert sorted(task["source"] for task in home.tasks()) == ["owner"] * 10 + ["same"]


def test_a_closed_task_stays_closed(home):
    home.add()
    home.arc("tasks", "close", 1, "--status", "completed", "--summary", "First")
    before = home.task(1)
    for words in (
        ["close", 1, "--status", "failed", "--summary", "Second"],
        ["retry", 1],
        ["cancel", 1],
        ["answer", 1, "yes"],
        ["defer", 1, "--at", "1h"],
        ["update", 1, "--priority", 1],
    ):
        assert "completed" in home.arc("tasks", *words, code=1).stderr
    home.arc("run", "--id", 1, code=1)
    assert home.task(1) == before


def test_a_time_without_an_offset_is_in_the_homes_zone_from_any_folder_and_tz(home):
    home.configure(timezone="Europe/Berlin")
    env = {"TZ": "Asia/Tokyo", "ARC_HOME": str(home.root)}
    home.add("Later", "--at", "2027-07-01T09:00", env=env, cwd=home.outside)
    home.add("Below", "--at", "90m", cwd=home.root / "memory", now="2027-01-01T00:00:00")
    first, second = (task["scheduled_for"] for task in home.tasks())
    assert (first, second[:18]) == ("2027-07-01T07:00:00.000Z", "2027-01-01T00:30:0")
    assert list(home.outside.rglob("*.sqlite")) == [home.root / "db" / "arc.sqlite"]


def test_update_changes_only_what_it_is_given_and_refuses_a_cycle(home):
    home.add("One", "--priority", 3, "--description", "Kept")
    home.add("Two", "--after", 1)
    task = home.json("tasks", "update", 1, "--subject", "Uno")
    assert (task["subject"], task["priority"], task["description"]) == ("Uno", 3, "Kept")
    assert "itself" in home.arc("tasks", "update", 1, "--after", 2, code=2).stderr


def test_text_stays_text_in_the_terminal_and_the_store(home):
    subject = "\x1b[2J'); DROP TABLE tasks; -- \u202e"
    home.add(subject)
    assert home.task(1)["subject"] == subject
    for words in (["tasks"], ["tasks", "show", 1]):
        assert "\\x1b[2J" in home.arc(*words).stdout


def test_any_sequence_of_actions_leaves_a_journal_that_adds_up(home):
    chance, table = random.Random(7), lifecycle.TASK_STATES
    actions = sorted({action for state in table.states for action in table.actions(state)})
    with home.app() as app, app.db.transaction():
        for _ in range(30):
            task, taken = queue.add(app, NewTask("Wander")).task, []
            for action in chance.choices(actions, k=25):
                if table.allows(task.status, action):
                    taken.append((task.status, (task := lifecycle.move(app, task.id, action)).status))
                else:
                    with pytest.raises(InvalidTransitionError, match=task.status):
                        lifecycle.move(app, task.id, action)
            sql = "SELECT from_state, to_state FROM journal WHERE machine = 'task' AND ref = ? ORDER BY id"
            assert [tuple(row.values()) for row in app.db.all(sql, str(task.id))] == [
                (None, "pending"),
                *taken,
            ]
