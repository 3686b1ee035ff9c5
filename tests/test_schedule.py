import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from arc.errors import UsageError
from arc.schedule import Schedule

LA, HOWE = ZoneInfo("America/Los_Angeles"), ZoneInfo("Australia/Lord_Howe")
MINUTE = timedelta(minutes=1)


def at(text, zone=UTC):
    moment = datetime.fromisoformat(text if text[4] == "-" else f"2026-{text}")
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


@pytest.mark.parametrize(
    ("cron", "zone", "after", "expected"),
    [
        ("0 9 * * 0", UTC, "03-04 00:00", ["03-08 09:00", "03-15 09:00"]),
        ("0 9 * * 7", UTC, "03-04 00:00", ["03-08 09:00"]),
        ("0 9 * * 1-5", UTC, "03-06 10:00", ["03-09 09:00", "03-10 09:00"]),
        ("0 9 * * sun-tue", UTC, "03-04 00:00", ["03-08 09:00", "03-09 09:00", "03-10 09:00"]),
        ("0 9 * * */2", UTC, "03-04 00:00", ["03-05 09:00", "03-07 09:00", "03-08 09:00"]),
        ("0 0 13 * fri", UTC, "04-01 00:00", ["04-03 00:00", "04-10 00:00", "04-13 00:00"]),
        ("0 0 */2 * fri", UTC, "04-01 00:00", ["04-03 00:00", "04-17 00:00"]),
        ("30 2 * * *", LA, "03-07 12:00", ["03-08 03:00-07:00", "03-09 02:30"]),
        ("0 0 * * *", LA, "03-08 00:00:01", ["03-09 00:00"]),
        ("30 1 * * *", LA, "10-31 12:00", ["11-01 01:30-07:00", "11-02 01:30"]),
        ("0 * * * *", LA, "11-01 00:30", ["11-01 01:00-07:00", "11-01 01:00-08:00", "11-01 02:00-08:00"]),
        ("0 6 * * *", LA, "03-07 00:00", ["03-07 06:00-08:00", "03-08 06:00-07:00"]),
        ("0 0 29 2 *", UTC, "01-01 00:00", ["2028-02-29 00:00"]),
        ("30 1 * * *", LA, "11-01 01:10-08:00", ["11-02 09:30Z"]),
        ("0 */3 * * *", HOWE, "10-04 00:00", ["10-04 03:00", "10-04 06:00"]),
        ("0 */2 * * *", HOWE, "04-05 00:00", ["04-05 02:00", "04-05 04:00"]),
        ("15 2 * * *", HOWE, "10-04 00:00", ["10-04 02:30", "10-05 02:15"]),
        ("0 0 * * *", ZoneInfo("America/Santiago"), "09-05 12:00", ["09-06 01:00", "09-07 00:00"]),
    ],
)
def test_next_times(cron, zone, after, expected):
    schedule, moment = Schedule.parse(cron=cron), at(after, zone)
    for text in expected:
        moment = schedule.next_after(moment, zone)
        assert moment == at(text, zone) and moment.tzinfo is UTC
        assert schedule.last_slot(moment, zone) == moment


@pytest.mark.parametrize(
    ("zone", "day", "runs"),
    [
        (LA, "03-08", {"30 2 * * *": 1, "30 1 * * *": 1, "0,30 2,3 * * *": 2, "0 * * * *": 23}),
        (LA, "11-01", {"30 2 * * *": 1, "30 1 * * *": 1, "*/20 1 * * *": 6, "0 * * * *": 25}),
        (HOWE, "10-04", {"15 2 * * *": 1, "0 */3 * * *": 8, "*/15 * * * *": 94}),
        (HOWE, "04-05", {"45 1 * * *": 1, "0 */2 * * *": 12, "*/15 * * * *": 98}),
    ],
)
def test_minute_by_minute_over_a_changeover(zone, day, runs):
    start = at(f"{day} 00:00", zone)
    end = (start.astimezone(zone) + timedelta(days=1)).astimezone(UTC)
    for cron, count in runs.items():
        schedule, fired = Schedule.parse(cron=cron), 0
        due, last = schedule.next_after(start - MINUTE, zone), schedule.last_slot(start - MINUTE, zone)
        for step in range((end - start) // MINUTE):
            moment = start + step * MINUTE + timedelta(seconds=step % 3 * 20.5)
            if moment >= due:
                fired, last, due = fired + 1, due, schedule.next_after(moment, zone)
            if step < 300:
                assert (schedule.last_slot(moment, zone), schedule.next_after(moment, zone)) == (last, due)
        assert fired == count, cron


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ({"every": "5 Min"}, "every 5m"),
        ({"every": "1d 1h 1s"}, "every 90001s"),
        ({"every": "1,5h"}, "every 90m"),
        ({"every": "250ms"}, "every 0.25s"),
        ({"every": "@Daily"}, "cron 0 0 * * *"),
        ({"cron": " @HOURLY "}, "cron 0 * * * *"),
        ({"cron": "0  9\t* * MON-Fri"}, "cron 0 9 * * mon-fri"),
    ],
)
def test_text_reads_back(given, text):
    schedule = Schedule.parse(**given)
    assert schedule.text == text
    assert Schedule.from_text(text) == schedule


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "exactly one"),
        ({"every": "5m", "cron": "@daily"}, "exactly one"),
        ({"every": "0s"}, "above zero"),
        ({"every": 5}, "not a duration"),
        ({"every": "0 9 * * *"}, "as cron"),
        ({"cron": "0 0 9 * * *"}, "6 field"),
        ({"cron": "61 * * * *"}, "bad minute"),
        ({"cron": "0 0 31 2 *"}, "never fires"),
        ({"cron": "0 0 */31 * mon#5"}, "never fires"),
        ({"cron": "@dayly"}, "Did you mean '@daily'"),
        ({"cron": "1," * 600 + "1 * * * *"}, "longer"),
    ],
)
def test_refusals(given, cause):
    with pytest.raises(UsageError, match=cause):
        Schedule.parse(**given)


def test_a_time_that_the_zone_always_skips():
    with pytest.raises(UsageError, match="never fires"):
        Schedule.parse(cron="*/30 2 * 3 sun#2").next_after(at("01-01 00:00"), LA)


def test_an_interval_is_elapsed_time():
    schedule, moment = Schedule.parse(every="1d"), at("03-07 12:00", LA)
    assert schedule.next_after(moment.astimezone(LA), LA) == at("03-08 13:00", LA)
    assert schedule.last_slot(moment, LA) == at("03-07 00:00")


def test_any_expression_is_refused_or_fires():
    rng, moment, fired = random.Random(1), at("03-08 09:59"), 0
    atoms = ["*"] * 12 + ["1", "2-5", "*/7", "1,3", "L", "5L", "1#2", "1#2/2", "²L", "-", "/0", "mon", "31"]
    for _ in range(400):
        try:
            schedule = Schedule.parse(cron=" ".join(rng.choices(atoms, k=5)))
        except UsageError:
            continue
        assert schedule.last_slot(moment, LA) <= moment < schedule.next_after(moment, LA)
        fired += 1
    assert fired > 30


def test_reading_a_stored_schedule_loads_no_library():
    code = "import sys, arc.schedule as s; s.Schedule.from_text('cron 0 9 * * *'); "
    code += "print('cronsim' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("0 9 * * SAT-SUN", "0 9 * * 6,0"),
        ("0 22-2/2 * nov-feb fri-mon", "0 22,0,2 * 11,12,1,2 5,6,0,1"),
        ("0 9 ? * Monday \u2013 Friday # work", "0 9 * * mon-fri"),
        ("0, 30 9 25-L * *", "0,30 9 25-31 * *"),
        ("0 9 * * fri#last,L1,7-1", "0 9 * * 5l,1l,0,1"),
        ("*/5 9-17 1,l * 1#2", "*/5 9-17 1,l * 1#2"),
    ],
)
def test_cron_as_other_schedulers_take_it(written, meant):
    assert Schedule.parse(cron=written).cron == meant
