"""A chart that changed under a stored snapshot."""

import pytest

from arc.charts import SnapshotError, assign, restore, start, step
from tests.charts.examples import chart, nested

JOB = {"id": "job", "src": "task"}
STATES = {"a": {"after": {"1h": "b"}, "invoke": JOB, "on": {"GO": "b"}}, "b": {}}


def stored(**changes):
    return {**start(chart(STATES)).snapshot, **changes}


def second(migrate):
    return chart(STATES, {"migrate": migrate}, version=2)


def test_a_migration_renames_a_state_keeps_its_child_and_swaps_its_timer():
    new = chart(
        {"work": {**nested(x={"on": {"GO": "y"}}, y={}), "invoke": JOB, "after": {"2h": "b"}}, "b": {}},
        {"migrate": lambda old: {**old, "states": ["work"], "context": {"was": old["version"]}}},
        version=3,
    )
    old = stored(history={"gone": ["a"]})
    snapshot, effects = step(new, old, "GO")
    assert (snapshot["version"], snapshot["states"], snapshot["context"]) == (3, ["work.y"], {"was": 1})
    assert snapshot["children"] == old["children"] and snapshot["history"] == {}
    assert [(one["kind"], one["id"]) for one in effects] == [
        ("cancel_timer", "after.1h.a"),
        ("start_timer", "after.2h.work"),
    ]
    assert restore(new, snapshot) == (snapshot, [])


def test_changed_actions_and_wording_need_no_new_version():
    edited = chart({**STATES, "b": {"entry": assign(n=1), "description": "Done."}})
    assert step(edited, stored(), "GO").snapshot["context"] == {"n": 1}


@pytest.mark.parametrize(
    ("machine", "changes", "message"),
    [
        (chart({**STATES, "c": {}}), {}, "its version is still 1"),
        (chart({**STATES, "b": {"on": {"GO": "a"}}}), {}, "its version is still 1"),
        (second(None), {}, "from version 1 to 2.*migrate="),
        (second(lambda old: old["x"]), {}, "failed from version 1 to 2. KeyError"),
        (second(lambda old: None), {}, "not a usable snapshot"),
        (second(lambda old: {**old, "states": ["z"]}), {}, "state 'z', which the chart lacks"),
        (chart(STATES), {"version": 2}, "newer chart"),
        (chart(STATES), {"chart": "other"}, "belongs to chart 'other'"),
        (chart(STATES), {"states": ["a", "b"]}, "in both 'a' and 'b'"),
        (chart(STATES), {"states": []}, "not a usable snapshot"),
        (chart(STATES), {"status": "asleep"}, "not a usable snapshot"),
        (chart(STATES), {"context": None}, "not a usable snapshot"),
        (chart(STATES), {"children": {"job": 1}}, "not a usable snapshot"),
        (chart(STATES), {"history": {"a": ["b"]}}, "history"),
    ],
)
def test_a_snapshot_that_does_not_fit_is_refused(machine, changes, message):
    with pytest.raises(SnapshotError, match=message):
        step(machine, stored(**changes), "GO")
