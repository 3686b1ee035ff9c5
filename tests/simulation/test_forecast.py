"""Forecasts from histories that are written straight into the store."""

from datetime import UTC, datetime, timedelta

import pytest

from arc import clock
from arc.errors import UsageError
from arc.simulation.forecast import forecast
from arc.store import cycles, sensors, tasks
from arc.store.history import last_entry_id
from tests.simulation.pasts import schedule, watched, write_task

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture
def foresee(home):
    def foresee(*changes, days=7, now=MONDAY, trials=1, **options):
        clock.replace(lambda: now)
        try:
            with home.app() as app:
                return forecast(app, days, changes, trials=trials, **options)
        finally:
            clock.replace(None)

    return foresee


def source(result, name):
    return next(each for each in result["sources"] if each["name"] == name)


def means(result, measure="tasks"):
    return [day[measure]["mean"] for day in result["days"]]


def total(result, measure):
    return result["total"][measure]["mean"]


def test_a_new_home_counts_its_schedules_and_says_what_it_does_not_know(home, foresee):
    home.configure(timezone="America/Los_Angeles", sensors={"disabled": []}, model={"backend": "anthropic"})
    schedule(home, "night", 'cron = "30 2 * * *"')
    schedule(home, "hourly", 'cron = "0 * * * *"', 'script = "true"')
    schedule(home, "single", 'every = "1h"', "once = true")
    schedule(home, "off", 'every = "1h"\nenabled = false')
    home.write("sensors/broken.toml", 'kind = "shedule"')
    home.arc("pause")
    # The second of these days has no 02:30, and 23 hours.
    options = {"days": 2, "now": datetime(2026, 3, 7, 8, tzinfo=UTC)}
    result = foresee(**options)
    assert [day["sources"]["sensor:hourly"]["tasks"]["mean"] for day in result["days"]] == [23, 23]
    assert [source(result, f"sensor:{name}")["tasks"]["mean"] for name in ("night", "single")] == [2, 1]
    assert total(result, "tasks") == 49 and result["total"]["cost_usd"] is None
    assert source(result, "sensor:hourly")["cost_usd"]["high"] == 0
    assert source(result, "sensor:health")["arrivals_from"] == "none"
    for words in ("paused", "broken is left out", "sensor:health", "cost is unknown", "No model back end"):
        assert words in "\n".join(result["notes"])
    assert total(foresee(**options, assumed_usd=0.25), "cost_usd") == 0.75


@pytest.mark.slow
def test_events_follow_the_weekdays_of_history_and_a_seed_fixes_the_range(home, foresee):
    home.write("sensors/mail.py", "raise SystemExit('it was imported')")
    with home.app() as app, app.db.transaction():
        watched(app.db, "mail", "30m", MONDAY - 15 * DAY, MONDAY)
        for ago in range(14, 0, -1):
            day = MONDAY - ago * DAY
            for number in range(0 if day.weekday() > 4 else 1 if ago > 7 else 3):
                write_task(app.db, day + 9 * HOUR, "mail", usd=0.1 * (number + 1), seconds=600)
            write_task(app.db, day + 20 * HOUR, usd=1.0, follow_ups=ago % 2)
        write_task(app.db, MONDAY - 3 * DAY, source="migration")
    result = foresee(trials=9)
    mail = [day["sources"].get("sensor:mail", {}).get("tasks") for day in result["days"]]
    assert [each and (each["low"], each["high"]) for each in mail] == [(1, 3)] * 5 + [None] * 2
    assert source(result, "sensor:mail")["wait_seconds"]["longest"] == 1200
    assert 7 < source(result, "owner")["tasks"]["mean"] < 14
    assert source(result, "migration")["arrivals_from"] == "none"
    cost = result["total"]["cost_usd"]
    assert cost["low"] < cost["mean"] < cost["high"] and result["range_chance"] == 0.8
    assert cost["mean"] == pytest.approx(sum(means(result, "cost_usd")), abs=1e-4)
    assert foresee() == foresee() != foresee(seed=1) | {"seed": 0}
    changed = foresee("limits.follow_up_depth=0", "limits.sensor_tasks_per_day=1", "dispatch.workers=3")
    assert source(changed["changed"], "owner")["tasks"]["mean"] == 7
    assert source(changed["changed"], "sensor:mail")["tasks"]["mean"] <= 7
    assert (
        total(changed["changed"], "held") + total(changed["changed"], "tasks")
        == 7 + source(changed, "sensor:mail")["tasks"]["mean"]
    )
    assert source(foresee("dispatch.workers=3")["changed"], "sensor:mail")["wait_seconds"]["longest"] == 0


def test_budgets_stop_runs_midway_and_changes_are_compared(home, foresee):
    home.configure(budget={"daily_usd": 5}, model={"name": "claude-sonnet-4-5"})
    schedule(home, "report", 'every = "6h"')
    with home.app() as app:
        write_task(app.db, MONDAY - DAY, "report", usd=2.0, steps=3, seconds=3600, model="claude-sonnet-4-5")

    def changed(*changes):
        return foresee(*changes, days=2)["changed"]

    result = foresee(days=2)
    # The third run is stopped half way, starts again at midnight, and holds up its schedule until then.
    assert means(result, "cost_usd") == [5, 5] and means(result) == [3, 2]
    assert [day["budget_spent_local"] for day in result["days"]] == ["12:30", "12:30"]
    assert total(result, "waiting") == 1 and "fewer than 5 past tasks" in result["notes"][-1]
    assert means(changed("budget.daily_usd=20"), "cost_usd") == [8, 8]
    assert means(changed("budget.daily_usd = 0")) == [0, 0]
    assert means(changed("budget.daily_tokens=1000"), "tokens") == [1000, 1000]
    capped = changed("budget.task_usd=1")
    assert (total(capped, "cost_usd"), total(capped, "capped"), total(capped, "tasks")) == (1, 1, 1)
    assert total(changed('model.name="claude-haiku-4-5"'), "cost_usd") == pytest.approx(16 / 3)
    assert total(changed("model.price={input=100, output=100}"), "cost_usd") == pytest.approx(0.8)
    assert changed("model.name=unheard-of")["total"]["cost_usd"] is None
    assert total(changed("model.backend=local"), "cost_usd") == 0
    assert total(changed("sensors.report.cron=0 9 * * 2"), "tasks") == 1
    assert total(changed("sensors.disabled=report"), "tasks") == 0
    assert "does not depend on notify.command" in str(changed("notify.command=x")["notes"])


def test_a_paced_sensor_follows_its_pace_and_retries_follow_the_settings(home, foresee):
    home.write("sensors/digest.py", "raise SystemExit('it was imported')")
    with home.app() as app, app.db.transaction():
        watched(app.db, "digest", "12h", MONDAY - 3 * DAY, MONDAY)
        for number in range(6):
            at = MONDAY - 3 * DAY + number * 12 * HOUR
            write_task(app.db, at, "digest", usd=0.5, outcomes=("outage", "cut_off", "finished"))
    result = foresee("skills.digest.every=1d", "dispatch.max_attempts=1")
    assert (total(result, "tasks"), total(result, "cost_usd")) == (14, 14)
    assert (total(result["changed"], "tasks"), total(result["changed"], "cost_usd")) == (7, 3.5)


def test_the_queue_of_today_runs_in_order_from_what_today_has_spent(home, foresee):
    home.configure(budget={"daily_usd": 3})
    with home.app() as app, app.db.transaction():
        db, stamp = app.db, clock.stamp(MONDAY)
        done = write_task(db, MONDAY - DAY, usd=1.0, seconds=3600)
        row = {"subject": "x", "created_by": "owner", "created_at": stamp, "changed_at": stamp}
        running = tasks.insert(db, {**row, "source": "running", "status": "active"})
        cycle = cycles.insert(db, task_id=running, backend="openai", started_at=stamp)
        used = dict.fromkeys(("tokens_in", "tokens_out", "cache_read", "cache_write", "unpriced_tokens"), 0)
        cycles.book(db, cycle, day="2026-03-02", sensor="", cost_usd=1.0, **used)
        for name, more in {
            "last": {"priority": 9},
            "second": {},
            "first": {"priority": 1},
            "stale": {"priority": 8, "expires_at": clock.stamp(MONDAY + 5 * HOUR)},
            "later": {"scheduled_for": clock.stamp(MONDAY + 2.5 * DAY)},
            "asking": {"status": "blocked"},
        }.items():
            tasks.set_dependencies(db, tasks.insert(db, {**row, "source": name, **more}), [done, running])
        before = last_entry_id(db), sensors.every(db), tasks.count_open(db)
    result = foresee(days=3)
    waits = {each["name"]: each["wait_seconds"] for each in result["sources"] if each["tasks"]["mean"]}
    assert {n: w["longest"] for n, w in waits.items()} == {
        "first": 0,
        "second": 3600,
        "last": 86400,
        "later": 0,
    }
    assert means(result) == [2, 1, 1] and total(result, "expired") == 1
    assert source(result, "last")["costs_from"] == "borrowed" and "blocked or in review (1)" in str(result)
    with home.app() as app:
        assert (last_entry_id(app.db), sensors.every(app.db), tasks.count_open(app.db)) == before


def test_a_wrong_change_is_explained(foresee):
    for change, words in {
        "budget.daily_usd": "KEY=VALUE",
        "budget.dayly_usd=1": "Did you mean 'daily_usd'",
        "daily_usd=1": r"belongs under \[budget\]",
        "budget.daily_usd=-1": "at least 0",
        "timezone=Mars": "no zone",
        "sensors.helth.every=1h": "Did you mean 'health'",
        "sensors.disabled=helth": "Did you mean 'health'",
        "sensors.health.every=soon": "not a duration",
        "skills.health.limit=1": "only every, cron and enabled",
    }.items():
        with pytest.raises(UsageError, match=words):
            foresee(change)


def test_a_condition_that_keeps_firing_backs_off_and_the_owner_answers_as_before(home, foresee):
    home.configure(budget={"task_usd": 1})
    home.write("sensors/nag.py", "raise SystemExit('it was imported')")
    with home.app() as app, app.db.transaction():
        watched(app.db, "nag", "1h", MONDAY - DAY - HOUR, MONDAY)
        for ago in range(25, 0, -1):
            far = {"source": "sensor:nag", "expires_at": "9999-12-31T00:00:00.000Z"}
            write_task(
                app.db, MONDAY - ago * HOUR, "nag", usd=0.6, outcomes=("over_budget", "finished"), **far
            )
    result = foresee("budget.task_usd=0.5", days=1)
    # Hours 0 to 5, and then the waits of 80, 160 and 320 minutes end at hours 7, 10 and 16.
    assert (total(result, "tasks"), total(result, "capped"), total(result, "held")) == (9, 0, 1)
    assert total(result["changed"], "tasks") == total(result["changed"], "capped") == 9
    assert total(result["changed"], "cost_usd") == total(result, "cost_usd") == pytest.approx(10.8)
