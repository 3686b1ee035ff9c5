"""Mistakes in a definition."""

import pytest

from arc.charts import Chart, ChartError, TransitionTable, raise_event, require_valid, validate
from tests.charts.examples import FINAL, chart, nested, parallel


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"on": {"GO": "reveiw"}}, "state 'a': unknown target 'reveiw'. Did you mean 'review'"),
        ({"on": {"GO": {"guard": "isready"}}}, "unknown guard 'isready'. Did you mean 'isReady'"),
        ({"entry": "sav"}, "unknown action 'sav'. Did you mean 'save'"),
        ({"enrty": "save"}, "key 'enrty'. Did you mean 'entry'"),
        ({"on": {"GO": {"cond": "isReady"}}}, "Write 'guard'"),
        ({"on": {"GO": {"target": ["a", "review"]}}}, "different parallel regions"),
        ({"after": {5000: "review"}}, "a number and a unit"),
        ({"always": {"actions": "save"}}, "would never stop"),
        ({**FINAL, "on": {}}, "final state can't have the key 'on'"),
        ({"type": "paralel"}, "Did you mean 'parallel'"),
        ({"states": {"x": {}}}, "which state comes first"),
        (nested(**{"x.y": {}}), "would read as a path"),
        ({"invoke": [{"src": "task", "id": "x"}] * 2}, "two children would run at once"),
        (
            parallel(x={"invoke": {"src": "a", "id": "i"}}, y={"invoke": {"src": "b", "id": "i"}}),
            "two children",
        ),
        ({"on": []}, "must be a dict"),
    ],
)
def test_a_definition_that_cannot_run_is_refused(state, message):
    with pytest.raises(ChartError, match=message):
        chart({"a": state, "review": {}}, {"guards": {"isReady": max}, "actions": {"save": []}})


@pytest.mark.parametrize("junk", [None, 3, "x", [], [[]], {}, {1: 2}, {"x": {"y": set}}])
def test_junk_anywhere_gives_a_chart_or_a_chart_error(junk):
    keys = "id type initial states on always after invoke entry onDone events input context version history"
    for key in keys.split():
        for definition in ({key: junk}, {"states": {"a": {key: junk}}}):
            try:
                assert Chart({"id": "x", "initial": "a", "states": {"a": {}}, **definition}).states == ["a"]
            except ChartError as error:
                assert "hart" in str(error)


def go(target):
    return {"on": {"GO": target}}


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        (chart({"a": go("z"), "lost": nested(x=go("#test.z")), "z": FINAL}), ["'lost' is unreachable"]),
        (chart({"a": go("b"), "b": {}}), ["'b' is a dead end: nothing leaves"]),
        (
            chart({"a": {"on": {"X": "z", "Y": "b"}}, "b": go("b"), "z": FINAL}),
            ["'b' is a dead end: no path"],
        ),
        (chart({"a": nested(x=go("y"), y=FINAL)}), ["'a.y' is a dead end"]),
        (chart({"a": {**nested(x=go("x")), "onDone": "a"}}), ["'a' has onDone"]),
        (chart({"a": go(["a", "a"])}), ["follows one without a guard"]),
        (chart({"a": go("a")}, events=["GO", "IDLE"]), ["'IDLE' is unwired"]),
        (chart({"a": go("a")}, events=["GOO"]), ["'GOO' is unwired", "Did you mean 'GOO'"]),
        (chart({"a": {"entry": raise_event("X"), **go("a")}}), ["'X' is unwired"]),
        (chart({"a": {"invoke": {"src": "tsk", "onDone": "a"}}}), ["Did you mean 'task'"]),
        (chart({"a": go({})}), []),
        (chart({"a": go("b"), "b": {}, "z": FINAL}, on={"END": ".z"}), []),
        (chart({"p": parallel(x={}, y=go("#test.z")), "z": FINAL}), []),
        (chart({"a": {**nested(x=go("y"), y=FINAL), "onDone": "z"}, "z": FINAL}), []),
        (TransitionTable("t", "a", {"a": {"x": "z"}, "z": {"reopen": "a"}}, ["z"]), []),
        (TransitionTable("t", "a", {"a": {"x": "don"}}, ["done"]), ["unreachable", "Did you mean 'done'"]),
    ],
)
def test_validation_finds_exactly_these_problems(machine, expected):
    problems = validate(machine)
    assert len(problems) == len(expected), problems
    assert all(part in problem for part, problem in zip(expected, problems, strict=True)), problems


def test_require_valid_lists_every_problem():
    with pytest.raises(ChartError, match=r"'b' is unreachable.*\n.*'a' is a dead end"):
        require_valid(chart({"a": {}, "b": {}}))
