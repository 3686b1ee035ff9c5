"""Random charts under random events."""

import copy
import json
import random

import pytest

from arc.charts import Chart, child_done, outline, restore, start, step, validate
from tests.charts.examples import EVENTS, random_definition


class World:
    """All that a durable layer would know, built from the effects alone."""

    def __init__(self):
        self.active, self.timers, self.children = set(), {}, {}

    def apply(self, effects):
        for effect in effects:
            match effect:
                case {"name": "enter", "data": path}:
                    assert path not in self.active
                    assert not path or path.rpartition(".")[0] in self.active
                    self.active.add(path)
                case {"name": "exit", "data": path}:
                    self.active.remove(path)
                case {"kind": "start_timer", "id": id}:
                    assert id not in self.timers
                    self.timers[id] = effect["event"]
                case {"kind": "cancel_timer", "id": id}:
                    del self.timers[id]
                case {"kind": "spawn", "id": id}:
                    assert id not in self.children
                    self.children[id] = child_done(id, token=effect["token"])
                case {"kind": "stop", "id": id}:
                    del self.children[id]

    def next_event(self, rng):
        pending = rng.choice([self.timers, self.children, None, None, None])
        return pending.pop(rng.choice(sorted(pending))) if pending else rng.choice(EVENTS)


def legal_leaves(spec, path, active):
    inside = {f"{path}.{name}".lstrip("."): child for name, child in spec.get("states", {}).items()}
    real = [child for child in inside if inside[child]["type"] != "history"]
    present = [child for child in inside if child in active]
    assert present == real if spec["type"] != "compound" else len(present) == 1 and present[0] in real
    return [leaf for child in present for leaf in legal_leaves(inside[child], child, active)] or [path]


@pytest.mark.parametrize("seed", range(30))
def test_every_configuration_is_legal_and_the_effects_add_up_to_the_snapshot(seed):
    rng, world = random.Random(seed), World()
    definition = random_definition(rng)
    chart = Chart(definition)
    unreachable = [problem.split("'")[1] for problem in validate(chart) if "unreachable" in problem]
    snapshot, effects = start(chart)
    for _ in range(50):
        world.apply(effects)
        assert world.timers.keys() == snapshot["timers"].keys()
        assert world.children.keys() == snapshot["children"].keys()
        if snapshot["status"] != "active":
            assert not (world.active or world.timers or world.children)
            break
        assert snapshot["states"] == legal_leaves(definition, "", world.active)
        assert world.active.isdisjoint(unreachable)
        result = step(chart, snapshot, world.next_event(rng))
        sources = {one["source"] for one in result.transitions}
        assert result.snapshot["context"]["n"] - snapshot["context"]["n"] == len(sources), "each acts once"
        snapshot, effects = result


@pytest.mark.parametrize("seed", range(100, 106))
def test_restoring_from_json_at_every_step_equals_an_uninterrupted_run(seed):
    rng, world = random.Random(seed), World()
    definition = random_definition(rng)
    chart = Chart(definition)
    snapshot, effects = start(chart)
    stored = json.dumps(snapshot)
    for _ in range(12):
        world.apply(effects)
        event = world.next_event(rng)
        arguments, before = (snapshot, event), copy.deepcopy((snapshot, event))
        snapshot, effects = step(chart, snapshot, event)
        assert arguments == before
        restored = step(Chart(definition), json.loads(stored), event)
        stored = json.dumps(restored.snapshot)
        assert json.loads(json.dumps(restored)) == [snapshot, effects]


@pytest.mark.parametrize("seed", range(200, 210))
def test_migrating_to_an_equal_chart_changes_only_the_version(seed):
    rng, world = random.Random(seed), World()
    definition = random_definition(rng)
    old, new = Chart(definition), Chart({**definition, "version": 2}, migrate=lambda snapshot: snapshot)
    assert json.loads(json.dumps(outline(old))) == outline(new)
    snapshot, effects = start(old)
    for _ in range(25):
        assert restore(new, snapshot) == ({**snapshot, "version": 2}, [])
        world.apply(effects)
        snapshot, effects = step(old, snapshot, world.next_event(rng))
