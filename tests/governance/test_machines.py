"""The lifecycle in memory, the tables, and the manual's pictures of them."""

import pytest

from arc.charts import validate
from arc.governance import InvalidTransitionError, TaskState, TaskStateMachine
from tests.governance import manual


def submitted():
    machine = TaskStateMachine("report")
    for action in ("claim", "start", "submit"):
        machine.transition(action, actor="scout")
    return machine


def test_work_goes_from_pending_to_completed():
    machine = TaskStateMachine("report")
    seen = [machine.state]
    for action, actor in [("claim", "scout"), ("start", "scout"), ("submit", "scout"), ("approve", "judge")]:
        assert machine.can_transition(action)
        seen.append(machine.transition(action, actor=actor))
    assert [state.value for state in seen] == ["pending", "claimed", "in_progress", "review", "completed"]
    assert seen[2] == TaskState.IN_PROGRESS == TaskState("active")
    assert machine.state == TaskState.COMPLETED and machine.get_available_actions() == []


def test_a_refusal_names_the_state_and_what_it_allows():
    machine = TaskStateMachine("report")
    with pytest.raises(InvalidTransitionError, match=r"'pending'.*'approve'.*allows: claim"):
        machine.transition("approve", actor="judge")
    assert (machine.state, machine.history) == (TaskState.PENDING, [])


def test_rejected_work_can_be_reopened():
    machine = submitted()
    assert machine.transition("reject", actor="judge", reason="No sources") == TaskState.REJECTED
    assert machine.transition("reopen", actor="owner") == TaskState.PENDING


def test_history_has_who_moved_it_when_and_why():
    machine = submitted()
    machine.transition("reject", actor="judge", reason="No sources")
    first, *_, last = machine.history
    assert [each.action for each in machine.history] == ["claim", "start", "submit", "reject"]
    assert (first.from_state, first.to_state, first.reason) == (TaskState.PENDING, TaskState.CLAIMED, None)
    assert (last.actor, last.reason) == ("judge", "No sources") and first.timestamp <= last.timestamp


def test_the_tables_have_no_unreachable_state_or_dead_end():
    assert [validate(table) for table in manual.TABLES] == [[]] * 4


def test_the_manual_shows_the_running_tables():
    page = manual.PAGE.read_text("utf-8")
    assert page == manual.refreshed(page), "Run `python -m tests.governance.manual`."
