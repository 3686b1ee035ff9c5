"""Timers, children and messages, as the durable layer sees them."""

import pytest

from arc.charts import (
    EventError,
    StepError,
    assign,
    child_done,
    child_failed,
    emit,
    forward,
    send_address,
    send_parent,
    send_to,
    spawn,
    start,
    step,
    stop,
)
from tests.charts.examples import FINAL, chart, play

AGAIN = {"AGAIN": {"target": "a", "reenter": True}}


def kinds(result):
    return [one["kind"] for one in result.effects]


def test_a_timer_of_an_earlier_visit_is_ignored():
    machine = chart({"a": {"after": {"5m": "b"}, "on": {**AGAIN, "STAY": "a"}}, "b": {}})
    snapshot, [first] = start(machine)
    assert (first["kind"], first["seconds"]) == ("start_timer", 300)
    assert step(machine, snapshot, "STAY").effects == []
    snapshot, [cancel, second] = step(machine, snapshot, "AGAIN")
    assert cancel == {"kind": "cancel_timer", "id": first["id"]}
    assert step(machine, snapshot, first["event"], strict=True) == (snapshot, [])
    assert step(machine, snapshot, second["event"]).snapshot["states"] == ["b"]


def test_a_named_delay_comes_from_the_context():
    delays = {"turn": lambda context, event: context["wait"]}
    machine = chart({"a": {"after": {"turn": "a"}}}, {"delays": delays}, context=lambda input: input)
    assert [start(machine, {"wait": wait}).effects[0]["seconds"] for wait in (1.5, "2h")] == [1.5, 7200]
    with pytest.raises(StepError, match="a delay must be"):
        start(machine, {"wait": -1})


def invoking(**more):
    invoke = {"id": "job", "src": "task", "input": lambda c, e: {"n": c["n"]}, "onDone": "b", **more}
    on = {**AGAIN, "*": {"actions": forward("job")}}
    entry = [assign(n=1), send_to("job", "HELLO")]
    return chart({"a": {"entry": entry, "invoke": invoke, "on": on}, "b": {}, "c": {}})


def test_an_invoked_child_lives_as_long_as_its_state():
    machine = invoking(onError="c")
    snapshot, [spawned, hello] = start(machine)
    assert spawned == {"kind": "spawn", "id": "job", "src": "task", "input": {"n": 1}, "token": 1}
    assert hello == {"kind": "send", "to": "child", "id": "job", "event": {"type": "HELLO"}}
    assert step(machine, snapshot, {"type": "X", "y": 1}).effects[0]["event"] == {"type": "X", "y": 1}
    assert step(machine, snapshot, child_failed("job", "no")).snapshot["states"] == ["c"]
    again = step(machine, snapshot, "AGAIN")
    assert kinds(again) == ["stop", "spawn", "send"]
    assert not step(machine, again.snapshot, child_done("job", token=1)).handled
    snapshot, effects = step(machine, again.snapshot, child_done("job", token=2))
    assert (snapshot["states"], snapshot["children"], effects) == (["b"], {}, [])


def test_a_failure_that_nothing_handles_fails_the_parent():
    snapshot, effects = play(invoking(), child_failed("job", "out of budget"))
    assert snapshot["status"] == "failed"
    assert effects == [{"kind": "failed", "error": "Child 'job' failed: out of budget"}]


def test_a_state_that_is_passed_through_starts_nothing():
    a = {"invoke": {"src": "task"}, "entry": send_to("a", "HI"), "after": {"1s": "b"}, "always": "b"}
    assert start(chart({"a": a, "b": {}})).effects == []


def test_spawned_children_outlive_states_but_not_their_parent():
    def deal(context, event):
        return [spawn("player", id=name, input={"name": name}) for name in ("p1", "p2", "p3")]

    on = {"done.invoke.*": {"actions": assign(left=lambda c, e: e["id"])}, "KICK": {"actions": stop("p2")}}
    options = {"actors": {"player": chart({"a": {}}, input={"name": str})}}
    machine = chart(
        {"a": {"entry": deal, "always": "b"}, "b": {"on": {**on, "END": "c"}}, "c": FINAL}, options
    )
    assert kinds(start(machine)) == ["spawn"] * 3
    snapshot, effects = play(machine, child_done("p1"), "KICK", "KICK", "END")
    assert snapshot["context"] == {"left": "p1"}
    assert effects == [{"kind": "stop", "id": "p3"}, {"kind": "done", "output": None}]
    with pytest.raises(EventError, match="'name' must be text"):
        start(chart({"a": {"entry": spawn("player")}}, options))
    with pytest.raises(StepError, match="already running"):
        start(chart({"a": {"entry": [deal, deal]}}))


def test_messages():
    entry = [send_parent("UP"), send_address("bank", "PAY"), emit(lambda c, e: {"type": "NEWS", "n": 1})]
    assert start(chart({"a": {"entry": entry}}, emits={"NEWS": {"n": int}})).effects == [
        {"kind": "send", "to": "parent", "id": None, "event": {"type": "UP"}},
        {"kind": "send", "to": "address", "id": "bank", "event": {"type": "PAY"}},
        {"kind": "emit", "event": {"type": "NEWS", "n": 1}},
    ]
    with pytest.raises(EventError, match="'n' must be text"):
        start(chart({"a": {"entry": entry}}, emits={"NEWS": {"n": str}}))
