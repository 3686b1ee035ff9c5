"""States, transitions, guards and actions."""

import copy
from enum import StrEnum

import pytest

from arc.charts import (
    Missing,
    StepError,
    assign,
    effect,
    matches,
    raise_event,
    start,
    state_in,
    step,
)
from arc.errors import InvalidTransitionError
from tests.charts.examples import FINAL, chart, nested, parallel, play

COUNT = assign(n=lambda context, event: context.get("n", 0) + 1)


def logged(name, **spec):
    return {"entry": effect(f"+{name}"), "exit": effect(f"-{name}"), **spec}


def log(result):
    return " ".join(one["name"] for one in result.effects if one["kind"] == "custom")


def test_exits_go_outward_then_actions_then_entries_inward():
    go = {"GO": {"target": "#test.b", "actions": effect("go")}}
    regions = parallel(x=logged("x", **nested(idle=logged("xi"))), y=logged("y", **nested(idle=logged("yi"))))
    result = play(
        chart({"a": logged("a", **nested(idle=logged("ai", on=go))), "b": logged("b", **regions)}), "GO"
    )
    assert log(result) == "-ai -a go +b +x +xi +y +yi"
    assert result.snapshot["states"] == ["b.x.idle", "b.y.idle"]
    assert result.transitions == [{"event": "GO", "source": "a.idle", "targets": ["b"]}]
    assert result.entered == ["b", "b.x", "b.x.idle", "b.y", "b.y.idle"]
    assert matches(result.snapshot, "b.x") and not matches(result.snapshot, "b.x.id")


@pytest.mark.parametrize(
    ("transition", "expected"),
    [
        ({"actions": effect("only")}, "only"),
        ("a", "-x +x"),
        (".y", "-x +y"),
        ({"target": "a", "reenter": True}, "-x -a +a +x"),
        ({"target": ".y", "reenter": True}, "-x -a +a +y"),
    ],
)
def test_a_source_is_left_only_with_reenter(transition, expected):
    machine = chart({"a": logged("a", on={"GO": transition}, **nested(x=logged("x"), y=logged("y")))})
    assert log(play(machine, "GO")) == expected


def test_inner_beats_outer_and_exact_beats_wildcard():
    on = {"*": {"actions": effect("any")}, "m.*": {"actions": effect("m")}, "m.x": {"actions": effect("x")}}
    machine = chart({"a": {"on": {**on, "STOP": None}}, "b": {}}, on={"STOP": ".b"})
    assert [log(play(machine, name)) for name in ("m.x", "m.y", "mm")] == ["x", "m", "any"]
    assert play(machine, "STOP").snapshot["states"] == ["a"]


def test_regions_move_together_and_can_see_each_other():
    x = nested(off={"on": {"GO": "on"}}, on={})
    y = nested(off={"on": {"GO": {"target": "on", "guard": state_in("p.x.on")}}}, on={})
    machine = chart({"p": parallel(x=x, y=y)}, on={"ALL": {"target": [".p.x.on", ".p.y.on"]}})
    assert play(machine, "GO").snapshot["states"] == ["p.x.on", "p.y.off"]
    assert play(machine, "GO", "GO").snapshot["states"] == ["p.x.on", "p.y.on"]
    assert play(machine, "ALL").snapshot["states"] == ["p.x.on", "p.y.on"]


def test_an_event_that_one_region_takes_does_not_reach_the_outer_state():
    machine = chart({"p": {**parallel(x={}, y={"on": {"GO": None}}), "on": {"GO": "out"}}, "out": {}})
    assert play(machine, "GO").snapshot["states"] == ["p.x", "p.y"]


@pytest.mark.parametrize(("depth", "expected"), [("shallow", "work.b.one"), ("deep", "work.b.two")])
def test_history(depth, expected):
    history = {"type": "history", "history": depth, "target": "b"}
    work = nested(
        a={}, b=nested(one={"on": {"NEXT": "two"}}, two={"on": {"NEXT": "#test.work.a"}}), h=history
    )
    machine = chart({"away": {"on": {"BACK": "work.h"}}, "work": {**work, "on": {"PAUSE": "away"}}})
    assert play(machine, "BACK").snapshot["states"] == ["work.b.one"]
    assert play(machine, "BACK").transitions == [{"event": "BACK", "source": "away", "targets": ["work.h"]}]
    assert play(machine, "BACK", "NEXT", "PAUSE", "BACK").snapshot["states"] == [expected]
    assert play(machine, "BACK", "NEXT", "NEXT", "PAUSE", "BACK").snapshot["states"] == ["work.a"]


def test_a_final_state_hands_its_output_to_on_done():
    job = nested(busy={"on": {"GO": "over"}}, over={**FINAL, "output": lambda c, event: event["value"]})
    keep = {"target": "end", "actions": assign(got=lambda c, event: event["output"])}
    machine = chart({"job": {**job, "onDone": keep}, "end": {**FINAL, "output": lambda c, e: c["got"] + 1}})
    snapshot, effects = play(machine, {"type": "GO", "value": 6})
    assert (snapshot["status"], snapshot["output"], effects) == ("done", 7, [{"kind": "done", "output": 7}])
    assert "allows nothing more" in step(machine, snapshot, "GO").refusal


def test_nested_parallel_states_finish_with_their_last_region():
    def region(event):
        return nested(busy={"on": {event: "over"}}, over=FINAL)

    machine = chart(
        {"p": parallel(x=region("X"), y=region("Y")), "z": region("Z")}, type="parallel", output=1
    )
    assert play(machine, "Z", "X").snapshot["status"] == "active"
    assert play(machine, "Z", "X", "Y").effects == [{"kind": "done", "output": 1}]


def test_always_comes_before_raised_events_and_may_count_far():
    counting = {"always": [{"guard": lambda c, e: c.get("n", 0) < 1000, "actions": COUNT}, {"target": "b"}]}
    machine = chart(
        {"a": {"entry": raise_event("UP"), "on": {"UP": "a"}, **counting}, "b": {"on": {"UP": "c"}}, "c": {}}
    )
    snapshot, _ = start(machine)
    assert (snapshot["states"], snapshot["context"]) == (["c"], {"n": 1000})


@pytest.mark.parametrize(
    "states",
    [
        {"a": {"always": "b"}, "b": {"always": "a"}},
        {"a": {"entry": raise_event("X"), "on": {"X": {"actions": raise_event("X")}}}},
    ],
)
def test_a_runaway_cycle_is_stopped_and_named(states):
    with pytest.raises(StepError, match=r"did not come to rest.* in 'a'"):
        start(chart(states))


def test_a_refusal_names_the_state_the_events_and_what_is_missing():
    guards = {"planned": lambda c, event: event.get("ok") or Missing("the plan is not approved")}
    machine = chart(
        {"a": {"on": {"GO": {"target": "b", "guard": "planned"}, "QUIT": "b"}}, "b": {}}, {"guards": guards}
    )
    snapshot, _ = start(machine)
    with pytest.raises(InvalidTransitionError, match=r"Job 4 is in state 'a'.*'FLY'. It allows: GO, QUIT"):
        step(machine, snapshot, "FLY", strict=True, subject="Job 4")
    with pytest.raises(
        InvalidTransitionError, match=r"'GO' yet: the plan is not approved. It also allows: QUIT"
    ):
        step(machine, snapshot, "GO", strict=True)
    ignored = step(machine, snapshot, "GO")
    assert ignored == (snapshot, []) and not ignored.handled and "not approved" in ignored.refusal
    assert step(machine, snapshot, {"type": "GO", "ok": True}, strict=True).handled


def test_a_step_shares_nothing_with_its_arguments_or_the_definition():
    def meddle(context, event):
        context["items"].append(event["list"].pop())
        return effect("seen", context["items"])

    on = {"GO": {"actions": [meddle, meddle]}, "RESET": {"actions": [assign(items=[]), meddle]}}
    machine = chart({"a": {"on": on}}, context={"items": []})
    snapshot, event = start(machine).snapshot, {"type": "GO", "list": [1, 2]}
    before = copy.deepcopy((snapshot, event))
    assert [one["data"] for one in step(machine, snapshot, event).effects] == [[2], [2, 1]]
    assert (snapshot, event) == before
    reset = {"type": "RESET", "list": [3]}
    assert play(machine, reset, reset).snapshot["context"] == {"items": [3]}


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda c, e: c["absent"], "in state 'a', on 'GO': <lambda> raised KeyError: 'absent'"),
        (lambda c, e: {"n": 1}, "return actions such as assign"),
        (lambda c, e: c.update(x={1}), "is not JSON"),
        (lambda c, e: c.update(x=c), "nested more than"),
        (assign(x=float("nan")), "is not JSON"),
        (assign(x={1: 2}), "key 1 is not text"),
        (assign(lambda c, e: None), "must return a dict"),
    ],
)
def test_a_faulty_action_fails_the_step_clearly(action, message):
    with pytest.raises(StepError, match=message):
        play(chart({"a": {"on": {"GO": {"actions": action}}}}), "GO")


def test_enums_named_actions_and_meta():
    Name = StrEnum("Name", ["open", "shut"])
    states = {
        Name.open: {"on": {Name.shut: Name.shut}},
        Name.shut: {"entry": "twice", "meta": {"model": "big"}},
    }
    machine = chart(states, {"actions": {"twice": [COUNT, COUNT]}})
    snapshot, _ = play(machine, Name.shut)
    assert type(snapshot["states"][0]) is str and snapshot["context"] == {"n": 2}
    assert machine.meta(snapshot) == {"shut": {"model": "big"}}
