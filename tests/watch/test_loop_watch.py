import json
import pickle
import random

import pytest

from arc.errors import InvalidTransitionError, UsageError
from arc.settings.watch import Watch
from arc.watch import RUN_STATES, LoopWatch


class Run:
    """Drives a watch as the dispatcher does, a second a step."""

    def __init__(self, settings=None, **callbacks):
        self.watch = LoopWatch(Watch(settings), **callbacks)
        self.now = 0
        self.watch.begin(0)

    def call(self, name, arguments, output="", ok=True, during=None):
        self.watch.tool_call("id", name, arguments, self.now)
        if during:
            during()
        self.now += 1
        return self.watch.tool_result("id", output, ok, self.now)

    def shell(self, command, output="", ok=True):
        return self.call("shell", {"command": command}, output, ok)

    def write(self, path, content):
        return self.call("write_file", {"path": path, "content": content}, "Written.")

    def edit(self, path, old="a", new="b", error=""):
        return self.call("edit_file", {"path": path, "old": old, "new": new}, error or "Edited.", not error)

    def phase(self, name):
        arguments = {"args": ["tasks", "phase", name]}
        return self.call("arc", arguments, f"Now in {name}", during=lambda: self.watch.phase(name, self.now))

    def wait(self, seconds):
        arguments, reply = {"args": ["tasks", "wait", f"{seconds}s"]}, f"Until {self.now + seconds}"
        return self.call("arc", arguments, reply, during=lambda: self.watch.wait(seconds, self.now))

    def until_halt(self, action, rounds=200):
        """The step that was halted, or None."""
        for number in range(rounds):
            action(number)
            if self.watch.halt:
                return self.watch.snapshot()["steps"]
        return None


@pytest.fixture
def run():
    return Run()


def word(number):
    return "".join("ghijklmnop"[int(digit)] for digit in str(number)) + "x"


@pytest.mark.parametrize(
    ("state", "action", "target"),
    [
        ("idle", "begin", "processing"),
        ("processing", "stream", "streaming"),
        ("streaming", "execute", "executing"),
        ("executing", "check", "progress_check"),
        ("progress_check", "recover", "error_recovery"),
        ("error_recovery", "phase", "phase_transition"),
        ("progress_check", "halt", "halted"),
        ("idle", "execute", None),
        ("processing", "execute", None),
        ("halted", "begin", None),
    ],
)
def test_state_transitions(state, action, target):
    if target:
        assert RUN_STATES.next(state, action) == target
    else:
        with pytest.raises(InvalidTransitionError):
            RUN_STATES.next(state, action)


def test_time_is_kept_per_state(run):
    run.watch.message("Looking.", 2)
    run.watch.tool_call("a", "shell", {"command": "make"}, 5)
    run.watch.tool_result("a", "broken", False, 12)
    run.watch.finish(13)
    spent = {state: seconds for state, seconds in run.watch.snapshot()["seconds"].items() if seconds}
    assert spent == {"processing": 2, "streaming": 3, "executing": 7, "error_recovery": 1}
    assert run.watch.state == "idle"


def test_progress_tracker_loop(run):
    assert run.until_halt(lambda n: run.edit("main.go", old=f"try {n}", error="not found")) == 3
    assert run.watch.halt.reason == "Same error on 'main.go' repeated 3 times"
    assert run.watch.halt.evidence == [f"Step {n}: edit_file main.go -> failed: not found" for n in (1, 2, 3)]


@pytest.mark.parametrize(
    "action",
    [
        lambda run, n: run.write(f"file_{n}.go", "same"),
        lambda run, n: run.write("one.go", f"version {n}"),
        lambda run, n: run.call("Edit", {"file_path": "a", "old_string": f"{n}", "new_string": f"{n + 1}"}),
        lambda run, n: run.shell(f"touch {n}"),
        lambda run, n: run.call("mcp__mail__archive", {"id": n}, "ok"),
    ],
)
def test_progress_tracker_no_loop_on_progress(run, action):
    assert run.until_halt(lambda n: action(run, n), 1000) is None


def test_progress_tracker_oscillation(run):
    assert not (run.edit("a.go", "1", "X") or run.edit("b.go", "2", "Y") or run.edit("a.go", "X", "1"))
    assert run.edit("b.go", "Y", "2").reason == "Oscillating between 'a.go' and 'b.go'"


def test_whole_files_that_flip_back_and_forth_oscillate(run):
    assert run.until_halt(lambda n: (run.write("a.go", f"{n % 2}"), run.write("b.go", f"{n % 2}"))) == 8
    assert run.watch.halt.rule == "oscillation"


def test_ten_actions_on_one_target_with_two_successes(run):
    def flail(n):
        run.edit("a.go", old=f"{n}", error="" if n in (2, 6) else ("not found", "ambiguous")[n % 2] + f" {n}")

    assert run.until_halt(flail) == 10
    assert run.watch.halt.reason == "No meaningful progress in last 10 actions"


def test_message_deduplication(run):
    for number in range(10):
        assert not (run.watch.message("Next file.", 0) or run.write(f"{number}", ""))
    assert not any(run.watch.message(text, 0) for text in ("Hm.", "", "", "", "Well.", " Hm.\n"))
    assert run.watch.message("Hm.", 0).reason == "Same message repeated 3 times"


def test_progress_reset(run):
    run.write("kept.go", "x")
    for name in ("one", "two"):
        run.phase(name)
        assert not (run.edit("a.go", error="no") or run.edit("a.go", error="no"))
    assert list(run.watch.snapshot()["files"]) == ["kept.go"]
    assert run.edit("a.go", error="no").rule == "same_error"


def test_phase_context(run):
    run.watch.phase("Read", 0)
    run.shell("ls")
    run.shell("pwd")
    run.watch.phase("Write", 2)
    run.write("a", "b")
    snapshot = run.watch.snapshot()
    assert snapshot["phases"] == [
        {"name": "Read", "steps": 2, "seconds": 2},
        {"name": "Write", "steps": 1, "seconds": 1},
    ]
    assert snapshot["milestones"] == ["Step 2: Completed phase 'Read'"]


def test_state_machine_with_phases(run):
    def part(n):
        run.phase(f"Part {n}")
        run.edit("a.go", error="no")
        run.edit("a.go", error="no")
        run.write(f"{n}.go", "done")

    assert run.until_halt(part, 20) is None
    assert run.watch.snapshot()["file_count"] == run.watch.snapshot()["phase_count"] == 20


def test_state_machine_callbacks():
    states, phases, progress, halts = [], [], [], []
    run = Run(
        on_state=lambda left, entered: states.append(entered),
        on_phase=phases.append,
        on_progress=progress.append,
        on_halt=halts.append,
    )
    run.watch.phase("Fix", 0)
    for _ in range(5):
        halt = run.edit("a", error="no")
    assert states[:5] == ["processing", "phase_transition", "processing", "streaming", "executing"]
    assert (states[-1], phases, progress, halts) == ("halted", ["Fix"], [1], [halt])


def test_state_machine_long_running_task(run):
    for phase in range(10):
        run.phase(f"Phase {phase}")
        for number in range(100):
            run.now += 10
            run.edit(f"file_{phase}_{number}.go")
        assert run.shell("go test ./...", "PASS") is None
    snapshot = run.watch.snapshot()
    assert (snapshot["file_count"], len(snapshot["files"]), snapshot["tests"]["passed"]) == (1000, 200, 10)


def test_state_machine_stuck_detection(run):
    assert run.until_halt(lambda n: run.edit("stuck.go", error="old_string not found")) == 3
    assert run.write("other.go", "late").reason == "Same error on 'stuck.go' repeated 3 times"
    run.watch.finish(9)
    assert run.watch.snapshot()["state"] == "halted"


def test_recovery_within_a_phase(run):
    run.phase("One")
    for content in ("first", "first", "second"):
        assert not (
            run.edit("a.go", error="no") or run.edit("a.go", error="no") or run.write("a.go", content)
        )


LOOPS = {
    "30 commands": (lambda run, n: run.shell(f"check {n % 30}", f"fine {n % 30}"), "no_progress", 44),
    "200 commands": (lambda run, n: run.shell(f"check {n % 200}", "fine"), "no_progress", 214),
    "a cycle with a clock": (
        lambda run, n: run.shell(f"c {n % 30}", "" if n % 30 else f"{n}"),
        "no_progress",
        45,
    ),
    "changing arguments": (
        lambda run, n: run.shell(f"curl {word(n)}", f"No host {word(n)} (request {n})", False),
        "similar_errors",
        8,
    ),
    "changing paths": (
        lambda run, n: run.call("Read", {"file_path": word(n)}, f"{word(n)} is absent", False),
        "similar_errors",
        8,
    ),
    "one poll": (lambda run, n: run.shell("status", "pending"), "same_result", 6),
    "a poll and a pause": (
        lambda run, n: (run.shell("status", "pending"), run.shell("sleep 9")),
        "same_result",
        12,
    ),
    "new captions": (
        lambda run, n: run.call("Bash", {"command": "ls", "description": f"{n}"}),
        "same_result",
        6,
    ),
    "new timings": (lambda run, n: run.shell("pytest", f"1 failed in 0.{n}s", False), "same_error", 3),
    "rereading": (lambda run, n: (run.shell("make", "no", False), run.shell("cat a", "a")), "same_error", 7),
    "phases alone": (lambda run, n: run.phase(word(n)), "same_result", 6),
    "phases and errors": (lambda run, n: (run.phase(word(n)), run.edit("a", error="no")), "same_result", 12),
    "phases on one line": (
        lambda run, n: run.shell(f"arc tasks phase p{n} && status", f"Phase: p{n}\npending"),
        "same_result",
        6,
    ),
    "phases by another tool": (
        lambda run, n: run.call("next", {"name": n}, f"{n}", during=lambda: run.watch.phase(f"{n}", 0)),
        "same_result",
        6,
    ),
    "waits alone": (lambda run, n: run.wait(600 + n), "same_result", 16),
    "waits and polls": (
        lambda run, n: (run.wait(600 + n), run.shell("status", "pending")),
        "same_result",
        32,
    ),
}


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_is_halted(run, name):
    action, rule, step = LOOPS[name]
    assert run.until_halt(lambda n: action(run, n), 300) == step
    assert run.watch.halt.rule == rule


WORK = {
    "edit, new failure": lambda run, n: (
        run.write("a.py", f"{n}"),
        run.shell("pytest", f"{n} failed", False),
    ),
    "edit, same failure": lambda run, n: (run.write("a.py", f"{n}"), run.shell("pytest", "1 failed", False)),
    "edit, five checks": lambda run, n: (run.write("a.py", f"{n}"), [run.shell(f"c{k}") for k in range(5)]),
    "two files": lambda run, n: (run.edit("a", f"{n}", f"{n + 1}"), run.edit("b", f"{n}", f"{n + 1}")),
    "paging": lambda run, n: run.call("Read", {"file_path": "log", "offset": n}, f"page {n}"),
    "paging by one call": lambda run, n: run.call("next_page", {"path": "log"}, f"page {n}"),
    "a poll": lambda run, n: (run.shell("status", f"{n}%"), run.shell("sleep 9")),
    "a slow poll": lambda run, n: run.shell("status", f"{n // 4}%"),
    "a failing poll": lambda run, n: (run.shell("checks", f"{n} of 999 done", False), run.shell("sleep 9")),
    "a failing poll, no pause": lambda run, n: run.shell("checks", f"{n} of 999 done", False),
    "different errors": lambda run, n: run.shell(f"try {n}", f"Lacks {word(n)}", False),
    "waits that end well": lambda run, n: (run.wait(60), [run.shell(f"job {n}", "busy") for _ in range(9)]),
}


@pytest.mark.parametrize("name", WORK)
def test_work_is_not_halted(run, name):
    assert run.until_halt(lambda n: WORK[name](run, n), 60) is None


@pytest.mark.parametrize(("settings", "halted"), [({}, 102), ({"max_wait": "50s"}, 51)])
def test_a_wait_excuses_repeats_until_its_deadline(settings, halted):
    run = Run(settings)
    run.wait(101)
    assert run.until_halt(lambda n: run.shell("curl job", "refused", False)) == halted


def test_a_wait_does_not_excuse_rewriting_a_file(run):
    run.wait(1000)
    assert run.until_halt(lambda n: run.write("a", "same")) == 7


def test_an_open_call_is_overdue_after_its_limit_and_any_wait(run):
    assert run.watch.overdue(60, 1000) is None
    run.watch.tool_call("a", "shell", {"command": "make"}, 1000)
    assert run.watch.overdue(60, 1060) is None
    run.watch.wait(100, 1060)
    assert run.watch.overdue(60, 1220) is None
    assert run.watch.overdue(60, 1221).reason == "Tool call 'shell make' gave no result in 60 seconds"


def test_several_calls_may_be_open(run):
    for name in "abc":
        run.watch.tool_call(name, "Write", {"file_path": name, "content": "x" if name < "c" else "y"}, 0)
    for name in ("c", "unknown", "a", "a"):
        assert run.watch.tool_result(name, "", True, 1) is None
        assert run.watch.state == "executing"
    run.watch.tool_result("b", "", True, 2)
    files = run.watch.snapshot()["files"]
    assert files["a"] == files["b"] != files["c"]
    assert (run.watch.state, run.watch.snapshot()["steps"]) == ("processing", 3)


def test_commands_and_test_results_are_recorded(run):
    run.shell("cd app && python -m pytest -q", "1 failed", False)
    run.shell("cat pytest.ini tests/test_a.py")
    run.shell("npm test")
    run.shell("npm test")
    snapshot = run.watch.snapshot()
    assert snapshot["tests"] == {"passed": 2, "failed": 1, "last_ok": True}
    assert (snapshot["command_count"], snapshot["commands"]["npm test"]) == (4, 2)
    assert snapshot["milestones"] == ["Step 3: Tests pass after failing"]


def test_settings_move_the_thresholds():
    patient, off = Run({"same_error": 5}), Run({"enabled": False})
    assert patient.until_halt(lambda n: patient.edit("a", error="no")) == 5
    assert off.until_halt(lambda n: off.edit("a", error="no")) is None
    assert off.watch.snapshot()["errors"] == 200
    with pytest.raises(UsageError, match="at least 2"):
        Watch({"same_error": 1})


def test_memory_and_snapshot_stop_growing(run):
    def sizes_after(first, last):
        for number in range(first, last):
            run.watch.phase(f"{number}", run.now)
            assert not run.shell(f"job {number} " + "x" * 100, "y" * 100)
        return len(pickle.dumps(run.watch)), len(json.dumps(run.watch.snapshot()))

    early = sizes_after(1000, 1300)
    assert sizes_after(1300, 2500) == pytest.approx(early, rel=0.03)
    assert max(early) < 5000


@pytest.mark.parametrize("seed", range(20))
def test_any_cycle_is_halted_within_one_round_and_fifteen_steps(run, seed):
    chance = random.Random(seed)
    cycle = [
        (
            {chance.choice(["path", "command"]): word(chance.randrange(40))},
            word(chance.randrange(9)),
            chance.random() < 0.7,
        )
        for _ in range(chance.randint(1, 60))
    ]
    assert run.until_halt(lambda n: run.call("tool", *cycle[n % len(cycle)])) <= len(cycle) + 15


@pytest.mark.parametrize("seed", range(20))
def test_any_order_of_events_is_taken_and_gives_inert_json(seed):
    chance = random.Random(seed)
    watch = LoopWatch(Watch({"enabled": seed % 2 == 0}))
    texts = ["", "a", "\x1b[2J\n", "\ud800", "tasks wait 1", "é" * 3000]
    values = [*texts, None, 3, ["tasks", "phase", 1], {"a": []}]
    keys = ["path", "file_path", "command", "args", "content", "old", "new", "x"]
    for _ in range(150):
        now, text, id = chance.uniform(0, 100), chance.choice(texts), chance.choice("ab")
        arguments = {key: chance.choice(values) for key in chance.sample(keys, chance.randrange(4))}
        method, *given = chance.choice(
            [("tool_call", id, text, arguments), ("tool_result", id, text, chance.random() < 0.5)] * 4
            + [("message", text), ("phase", text), ("wait", 5), ("overdue", 90), ("finish",)]
        )
        earlier = watch.halt
        getattr(watch, method)(*given, now)
        assert earlier in (None, watch.halt)
        assert (watch.state == "halted") == bool(watch.halt)
    snapshot = watch.snapshot()
    assert json.loads(json.dumps(snapshot, ensure_ascii=False, allow_nan=False).encode()) == snapshot
    assert "\\u001b" not in json.dumps(snapshot)
    assert min(snapshot["seconds"].values()) >= 0
