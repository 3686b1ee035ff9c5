"""Typed events and input."""

from typing import Literal

import pytest

from arc.charts import EventError, child_done, start
from tests.charts.examples import chart, play

FIELDS = {"who": str, "n": int | None, "tags": list[str] | None, "side": Literal["l", "r"] | None}
TYPED = chart({"a": {"on": {"*": {}}}}, events={"VOTE": FIELDS, "MOVE": {"to": {"x": float}}, "PING": {}})


@pytest.mark.parametrize(
    "event",
    ["PING", {"type": "VOTE", "who": "", "tags": ("a",), "side": "l"}, {"type": "MOVE", "to": {"x": 1}}],
)
def test_a_declared_event_gets_in(event):
    assert play(TYPED, event).handled


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ("vote", "Did you mean 'VOTE'"),
        ("VOTE", "'who' must be text, and is missing"),
        ({"type": "VOTE", "whom": "x"}, "no field 'whom'. Did you mean 'who'"),
        ({"type": "VOTE", "who": "x", "n": True}, "'n' must be a whole number or null, not True"),
        ({"type": "VOTE", "who": "x", "tags": [1]}, "a list whose values are each text"),
        ({"type": "VOTE", "who": "x", "side": "up"}, "one of 'l', 'r'"),
        ({"type": "MOVE", "to": {"x": "1"}}, "'to.x' must be a number"),
        ({"type": "VOTE", "who": b"x"}, "is not JSON"),
        ("done.state.a", "only Arc sends"),
        *((event, "is not an event") for event in ("", None, [], {"who": "x"}, {"type": 3}, "x" * 2000)),
    ],
)
def test_any_other_is_refused_at_the_door(event, message):
    with pytest.raises(EventError, match=message):
        play(TYPED, event)


@pytest.mark.parametrize("event", [child_done("job"), "after.5s.a"])
def test_outsiders_cannot_speak_for_a_child_or_a_timer(event):
    with pytest.raises(EventError, match="only Arc sends"):
        chart({"a": {}}).check_event(event)


@pytest.mark.parametrize("input", [None, [], {"goal": 1}, {"goal": "x", "more": 1}])
def test_input_is_checked_and_makes_the_context(input):
    machine = chart({"a": {}}, input={"goal": str}, context=lambda input: {"todo": [input["goal"]]})
    assert start(machine, {"goal": "x"}).snapshot["context"] == {"todo": ["x"]}
    with pytest.raises(EventError, match="refuses the input"):
        start(machine, input)
