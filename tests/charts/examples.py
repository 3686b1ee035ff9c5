"""Charts for the tests: a way to write short ones, and a maker of random ones."""

from itertools import count

from arc.charts import Chart, assign, effect, start, step

EVENTS = ["A", "B", "C", "D"]
FINAL = {"type": "final"}


def chart(states, options=None, **top):
    first = {} if top.get("type") == "parallel" else {"initial": next(iter(states))}
    return Chart({"id": "test", **first, "states": states, **top}, **options or {})


def nested(**states):
    return {"initial": next(iter(states)), "states": states}


def parallel(**states):
    return {"type": "parallel", "states": states}


def play(machine, *events):
    result = start(machine)
    for event in events:
        result = step(machine, result.snapshot, event)
    return result


def random_definition(rng):
    """Every state announces its entry and exit as a custom effect."""
    specs, numbers = {}, count()

    def make(path, depth, region=False):
        kinds = ["compound", "compound", "parallel"] * (depth < 3) + ["atomic"] * depth
        kind = rng.choice(kinds + ["final"] * (depth > 1 and not region))
        spec = specs[path] = {"type": kind, "entry": effect("enter", path), "exit": effect("exit", path)}
        if kind in ("compound", "parallel"):
            prefix = f"{path}." if path else ""
            names = [f"n{next(numbers)}" for _ in range(rng.randint(2, 3))]
            spec["states"] = {name: make(prefix + name, depth + 1, kind == "parallel") for name in names}
            if kind == "compound":
                spec["initial"] = rng.choice(names)
            if path and rng.random() < 0.6:
                history = {"type": "history", "history": rng.choice(["shallow", "deep"])}
                spec["states"]["h"] = specs[prefix + "h"] = history
        return spec

    def transition(source):
        paths = [path for path in specs if path]
        near = [path for path in paths if path.startswith(source.rpartition(".")[0])]
        made = {"actions": assign(n=lambda context, event: context["n"] + 1), "reenter": rng.random() < 0.3}
        if rng.random() < 0.9:
            made["target"] = "#random." + rng.choice(rng.choice([paths, near]))
        if rng.random() < 0.3:
            made["guard"] = lambda context, event: context["n"] % 3
        return made

    root = make("", 0)
    for path, spec in specs.items():
        if spec["type"] not in ("final", "history"):
            spec["on"] = {event: transition(path) for event in rng.sample(EVENTS, rng.randint(1, 2))}
            if rng.random() < 0.3:
                spec["after"] = {"5s": transition(path)}
            if rng.random() < 0.3:
                spec["invoke"] = {"src": "task", "onDone": transition(path)}
    return {**root, "id": "random", "context": {"n": 0}}
