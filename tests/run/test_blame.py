"""The rule of blame, with the real queue and store, and each run's ending made up on the spot."""

import random
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from arc import clock
from arc.admin.init import init
from arc.app import App
from arc.caller import DISPATCHER
from arc.dispatch import pick
from arc.home import Home
from arc.run import blame, record
from arc.run.state import Ending
from arc.settings import Settings
from arc.store import cycles, notices, tasks
from arc.store.baseline import CycleBaseline
from arc.store.outcomes import Outcome
from arc.tasks import lifecycle, pauses, queue
from arc.tasks.new import NewTask

SERVED = Ending(Outcome.FINISHED, "Done.")
OUTAGES = [
    Ending(Outcome.OUTAGE, f"It says {kind}.", outage=kind)
    for kind in ("login", "setup", "overloaded", "rate_limit", "network")
]
ERRORS = [
    Ending(Outcome.ERROR, f"HTTP 400: {word}.") for word in ("bad history", "bad schema", "no", "never")
]
FAILURES = [*OUTAGES, *ERRORS, Ending(Outcome.CUT_OFF, "The model's reply broke off.")]


class World:
    def __init__(self, root):
        init(root)
        settings = Settings({"model": {"backend": "openai", "base_url": "http://127.0.0.1:1", "name": "m"}})
        self.owner = App(Home(root), settings)
        self.app, self.now = self.owner.acting_as(DISPATCHER), datetime(2031, 1, 1, tzinfo=UTC)
        clock.replace(lambda: self.now)

    def add(self, count=1, **fields):
        return [queue.add(self.owner, NewTask("A job", **fields)).task.id for _ in range(count)]

    def drain(self, answer, hours=1, steps=0):
        for _ in range(hours):
            self.now += timedelta(hours=1)
            for _ in range(100):
                if (chosen := pick.most_urgent(self.app)) is None:
                    break
                cycle = record.start(self.app, chosen.task, chosen.choice, CycleBaseline())
                run = SimpleNamespace(app=self.app, task=self.task(cycle.task_id), cycle=cycle, answered=True)
                ending = blame.weigh(run, chosen.choice, answer(chosen.task.id))
                with self.app.db.transaction():
                    record.end(self.app, cycle, ending)
                    cycles.update(self.app.db, cycle.id, steps=steps)
            else:
                pytest.fail("the queue goes round and round")

    def task(self, number):
        return tasks.get(self.app.db, number)

    def states(self, numbers):
        return [self.task(number).status for number in numbers]

    @property
    def alerts(self):
        return [each.text for each in notices.standing(self.app.db)]


@pytest.fixture
def world(tmp_path):
    yield (world := World(tmp_path / "home"))
    clock.replace(None)
    world.app.db.close()


@pytest.mark.parametrize("failure", FAILURES[3:6] + FAILURES[-1:], ids=lambda ending: ending.text)
def test_a_failure_that_all_tasks_share_costs_none_an_attempt_and_is_told_once(world, failure):
    numbers = world.add(6)
    world.drain(lambda _: failure, hours=8)
    assert [(world.task(n).status, world.task(n).attempt_count) for n in numbers] == [("pending", 0)] * 6
    assert pauses.why_paused(world.app) and len(notices.unsent(world.app.db)) == 1
    assert failure.text in world.alerts[0]
    world.drain(lambda _: SERVED)
    assert set(world.states(numbers)) == {"completed"} and not world.alerts


def test_ids_in_an_error_do_not_hide_that_it_is_shared(world):
    numbers = world.add(3)
    world.drain(
        lambda number: Ending(Outcome.ERROR, f"HTTP 400: request req_{number}a-{number}f is refused.")
    )
    assert world.states(numbers) == ["pending"] * 3


def test_a_misspelt_model_holds_up_nobody_and_ends_with_a_word_to_the_owner(world):
    [typo], others = world.add(model="typo"), []
    for _ in range(3):
        others += world.add()
        world.drain(lambda number: OUTAGES[1] if number == typo else SERVED)
        assert set(world.states(others)) == {"completed"} and pauses.why_paused(world.app) is None
    assert world.states([typo]) == ["failed"] and not world.alerts
    assert f"Task #{typo}" in notices.unsent(world.app.db)[-1].text


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_no_answers_empty_the_queue_in_silence_or_hold_it_for_ever(world, seed):
    dice = random.Random(seed)
    numbers = [n for _ in range(10) for n in world.add(priority=dice.randint(1, 9))]
    poisoned = {number: dice.choice(FAILURES) for number in dice.sample(numbers, dice.randint(0, 4))}
    sound = [number for number in numbers if number not in poisoned]

    # Nothing is served, whatever is answered: nearly all is kept, and the owner is told.
    answers = dice.sample(FAILURES, dice.randint(1, len(FAILURES)))
    world.drain(lambda _: dice.choice(answers), hours=dice.randint(2, 12))
    assert world.states(numbers).count("failed") < blame.TASKS_IN_ANY_WAY and world.alerts

    # One answer in between is no licence to fail the rest.
    before, lucky = world.states(numbers).count("failed"), [SERVED]
    world.drain(lambda n: lucky.pop() if lucky and n in sound else dice.choice(answers), hours=12)
    assert world.states(numbers).count("failed") - before < blame.TASKS_IN_ANY_WAY and world.alerts

    # The provider is back, and work keeps coming: the sound tasks get done, and the others end.
    waiting = [number for number in sound if world.task(number).status == "pending"]
    for _ in range(60):
        if "pending" not in world.states(numbers):
            break
        waiting += world.add()
        world.drain(lambda number: poisoned.get(number, SERVED))
    world.drain(lambda _: SERVED)
    assert set(world.states(waiting)) == {"completed"}
    assert set(world.states(poisoned)) <= {"failed"}


def test_the_alert_about_a_model_that_no_task_wants_any_more_goes_away(world):
    [typo] = world.add(model="typo")
    world.drain(lambda _: OUTAGES[1])
    assert "typo" in world.alerts[0]
    lifecycle.move(world.owner, typo, "cancel")
    world.add()
    world.drain(lambda _: SERVED)
    assert not world.alerts


def told(world):
    return [each.text for each in notices.latest(world.app.db, 100)]


def test_an_owner_who_was_told_to_wait_hears_once_that_waiting_will_not_do(world):
    world.add(2)
    for outage in (OUTAGES[2], OUTAGES[3], OUTAGES[0], OUTAGES[2], OUTAGES[0]):
        world.drain(lambda _, outage=outage: outage)
    first, second = told(world)
    assert "Nothing needs doing" in first and "Log in again" in second and world.alerts == [second]
    world.drain(lambda _: SERVED)
    assert "Recovered" in told(world)[2] and len(told(world)) == 3 and not world.alerts


def test_an_overload_that_never_passes_is_told_once_more(world):
    [number] = world.add()
    world.drain(lambda _: OUTAGES[2], hours=pauses.TRIES_BEFORE_LASTING + 3)
    assert len(told(world)) == 2 and "times in a row" in world.alerts[0]
    assert (world.task(number).status, world.task(number).attempt_count) == ("pending", 0)


@pytest.mark.parametrize(
    ("outage", "count", "status"), [(2, 1, "failed"), (4, 1, "failed"), (3, 1, "pending"), (2, 2, "pending")]
)
def test_a_lone_task_that_is_begun_each_time_does_not_repeat_its_steps_for_ever(world, outage, count, status):
    numbers = world.add(count)
    world.drain(lambda _: OUTAGES[outage], hours=16, steps=2)
    assert set(world.states(numbers)) == {status}
    assert ("begins this task each time" in told(world)[-1]) == (status == "failed")


@pytest.mark.parametrize("outcome", [Outcome.HALTED, Outcome.DENIED])
def test_a_model_that_goes_astray_on_every_task_is_told_once(world, outcome):
    for count, alerts in ((2, 0), (4, 1)):
        world.add(count)
        world.drain(lambda _: Ending(outcome, "It goes round in circles."))
        assert len(told(world)) == len(world.alerts) == alerts
    assert "#1, #2, #3" in world.alerts[0] and "circles" in world.alerts[0]
    world.add()
    world.drain(lambda _: SERVED)
    assert not world.alerts
