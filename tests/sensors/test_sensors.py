import textwrap

import pytest

from tests.support.homes import is_running, wait_for
from tests.support.skill_runs import sensor_row


def sensor(home, name, body, schedule='every="1m"', prefix="def"):
    head = (
        f"import os, subprocess, sys, time\nfrom arc import *\n\n@sensor({schedule})\n{prefix} check(ctx):\n"
    )
    return home.write(f"sensors/{name}.py", head + textwrap.indent(textwrap.dedent(body), "    "))


def tick(home, minute):
    home.now = f"2027-01-{4 + minute // 1440:02}T{minute // 60 % 24:02}:{minute % 60:02}:00Z"
    return {result["name"]: result for result in home.json("sensors")}


def close_all(home, status="completed"):
    for task in home.json("tasks", "--limit", 1000):
        home.arc("tasks", "close", task["id"], "--status", status, "--summary", "x")


def test_the_contracts_example_plain_and_async(home):
    home.write("inbox/a.txt", "")
    body = """
        for path in (ctx.home / "inbox").glob("*.txt"):
            ctx.log("seen %s", path.name)
            yield NewTask(f"Summarise {path.name}", source=f"%s:{path.name}" % ctx.name, priority=4, once=True)
    """
    sensor(home, "plain", body)
    sensor(home, "waits", body, prefix="async def")
    home.write("skills/mine/SKILL.md", "Mine")
    home.write("skills/mine/words.py", "SUBJECT = 'Of a skill'")
    returns = "async def check(ctx):\n    return [NewTask(SUBJECT + ctx.settings['end'], skills='mine')]"
    home.write(
        "skills/mine/sensor.py",
        f"from arc import *\nfrom .words import SUBJECT\n@sensor(every='1m')\n{returns}",
    )
    home.configure(skills={"mine": {"end": "!", "every": "1h"}})
    tick(home, 0)
    assert sorted((t["source"], t["subject"]) for t in home.tasks()) == [
        ("plain:a.txt", "Summarise a.txt"),
        ("sensor:mine", "Of a skill!"),
        ("waits:a.txt", "Summarise a.txt"),
    ]
    assert sensor_row(home, "mine")["schedule"] == "every 1h"
    assert home.git("status", "--porcelain", "--ignored", "skills", "sensors").count("__pycache__") == 0


def test_sensors_that_misbehave_are_failed_and_killed_while_the_rest_queue(home):
    home.configure(sensors={"timeout": "3s"})
    stray = "open('pid', 'w').write(str(subprocess.Popen(['sleep', '300'], start_new_session=True).pid))"
    sensor(home, "hangs", f"{stray}\ntime.sleep(300)")
    sensor(home, "spins", "import signal\nsignal.signal(15, signal.SIG_IGN)\nwhile True: time.sleep(0.001)")
    sensor(home, "exits", "sys.exit(0)")
    sensor(home, "dies", "os._exit(3)")
    sensor(home, "raises", "yield NewTask('Half')\nctx.state['cursor'] = 1\nraise KeyError('gone')")
    sensor(home, "wrong", "yield NewTask('x', priority=11)")
    sensor(home, "endless", "while True: yield NewTask('x')")
    sensor(home, "fine", "print('noise' * 99999)\nyield NewTask('Fine')")
    home.write("sensors/syntax.py", "def (")
    home.write("sensors/slow_import.py", "import time; time.sleep(300)")
    home.write("sensors/unmarked.py", "x = 1")
    home.arc("sensors")
    assert [task["subject"] for task in home.tasks()] == ["Fine"]
    errors = {
        each["name"]: each["last_error"] for each in home.json("sensors", "list") if not each["bundled"]
    }
    expected = {"hangs": "timed out", "spins": "timed out", "slow_import": "timed out", "exits": "exited"}
    expected |= {
        "dies": "exited with 3",
        "raises": "KeyError: 'gone' (raises.py, line 8)",
        "wrong": "priority",
    }
    expected |= {"syntax": "SyntaxError", "unmarked": "@sensor", "endless": "more than"}
    assert {name: words for name, words in expected.items() if words not in errors[name]} == {}
    assert errors["fine"] is None
    assert not is_running(home.read("pid"))
    assert home.sql("SELECT state FROM sensors WHERE name = 'raises'") == [("{}",)]


def test_sensors_run_side_by_side(home):
    for name, other in ("ab", "ba"):
        sensor(home, name, f"open('{name}', 'w')\nwhile not os.path.exists('{other}'): time.sleep(0.01)")
    assert [result["result"] for result in home.json("sensors")] == ["nothing new"] * 2


@pytest.mark.slow
def test_twenty_sensor_runs_at_once_run_it_once_and_give_one_task(home):
    sensor(home, "s", "open('runs', 'a').write('x')\nyield NewTask('Once')", 'every="1h"')
    assert [process.wait() for process in [home.start("sensors") for _ in range(20)]] == [0] * 20
    assert (len(home.tasks()), home.read("runs")) == (1, "x")


def test_a_slot_queues_once_when_the_tick_is_killed_during_it(home):
    body = """
        open('pid', 'w').write(str(os.getpid()))
        while not os.path.exists('go'): time.sleep(0.01)
        yield NewTask('Slot')
    """
    sensor(home, "s", body, 'cron="5 0 * * *"')
    assert tick(home, 0)["s"]["result"] == "skipped"
    process = home.start("sensors", now="2027-01-04T00:05:00Z")
    pid = wait_for(lambda: (home.root / "pid").exists() and home.read("pid"))
    process.kill()
    process.wait()
    wait_for(lambda: not is_running(pid))
    home.write("go", "")
    for minute in (6, 7):
        tick(home, minute)
        close_all(home)
    assert len(home.tasks()) == 1


def test_failed_unconfigured_disabled_and_nothing_new_are_distinct_and_the_third_failure_alerts_once(home):
    alerts = home.listen()
    sensor(home, "flaky", "ctx.state['n'] = ctx.state.get('n', 0) + 1\nassert os.path.exists('up'), 'down'")
    sensor(home, "needy", "ctx.secret('token')")
    sensor(home, "off", "yield NewTask('No')", 'every="1m", enabled=False')
    for minute in range(5):
        tick(home, minute)
        assert len(alerts()) == (minute >= 2)
    assert "--dry-run" in alerts()[0]
    assert [sensor_row(home, name)["state"] for name in ("flaky", "needy", "off")] == [
        "failed",
        "not configured",
        "disabled",
    ]
    assert "arc creds set --service needy --key token" in sensor_row(home, "needy")["last_error"]
    home.write("up", "")
    assert list(tick(home, 5)) == ["flaky"]
    assert (sensor_row(home, "flaky")["last_result"], len(alerts())) == ("nothing new", 2)
    assert home.sql("SELECT state FROM sensors WHERE name = 'flaky'") == [('{"n": 1}',)]


@pytest.mark.parametrize("status", ["completed", "failed"])
def test_an_unchanged_event_gives_one_task_and_a_new_message_one_more(home, status):
    home.write("messages", "1")
    sensor(
        home,
        "s",
        "for n in open('messages').read() * 500: yield NewTask('Mail', source=f'mail:{n}', once=True)",
    )
    for minute in range(3):
        tick(home, minute)
        close_all(home, status)
    home.write("messages", "12")
    tick(home, 3)
    assert [task["source"] for task in home.tasks()] == ["mail:1", "mail:2"]


def test_a_flood_is_limited_alerts_once_and_loses_nothing(home):
    alerts = home.listen()
    home.configure(limits={"sensor_tasks_per_run": 100, "sensor_tasks_per_day": 250})
    body = """
        if not ctx.state:
            ctx.state["sent"] = True
            yield from (NewTask(f"Item {n}", source=f"item:{n}", once=True) for n in range(500))
    """
    sensor(home, "s", body)
    counts = [len(tick(home, minute)["s"]["queued"]) for minute in (0, 1, 2, 3, 1440, 1441, 1442)]
    assert counts == [100, 100, 50, 0, 100, 100, 50]
    assert [task["subject"] for task in home.tasks()] == [f"Item {n}" for n in range(500)]
    assert len(alerts()) == 1


def test_the_owners_task_runs_before_a_sensors_backlog(home):
    sensor(home, "s", "yield from (NewTask('Item', source=str(n), script='true') for n in range(500))")
    home.arc("sensors")
    own = home.add("Mine", "--script", "true", "--priority", 4)
    assert (own, home.json("run")["tasks"][0]["id"]) == (21, 21)
    assert home.json("sensors", "drop", "s")["dropped"] == 480


def test_a_source_that_keeps_firing_backs_off_but_a_schedule_does_not(home):
    sensor(home, "nag", "yield NewTask('Still broken', script='true')")
    home.write(
        "sensors/slots.toml", 'kind = "schedule"\nevery = "1m"\n[task]\nsubject = "Slot"\nscript = "true"'
    )
    home.configure(limits={"sensor_tasks_per_day": 5})
    for minute in (0, 1, 2, 3, 4, 13, 14, 30, 34):
        home.arc("tick", now=f"2027-01-04T00:{minute:02}:00Z")
    made = {
        source: [int(t["created_at"][14:16]) for t in home.tasks() if t["sensor"] == source]
        for source in ("nag", "slots")
    }
    assert made == {"nag": [0, 1, 2, 13, 34], "slots": [0, 1, 2, 3, 4, 13, 14, 30, 34]}


def test_a_slow_job_does_not_pile_up_and_shows_its_zone_next_run_and_spend(home):
    home.configure(timezone="Asia/Tokyo")
    home.write("sensors/plan.toml", 'kind = "schedule"\ncron = "0 9 * * *"\n[task]\nsubject = "Plan {date}"')
    home.now = "2027-01-04T01:00:00Z"
    assert (sensor_row(home, "plan")["next_run"], sensor_row(home, "plan")["timezone"]) == (
        "2027-01-05T00:00:00.000Z",
        "Asia/Tokyo",
    )
    for day in range(4):
        tick(home, 60 + day * 1440)
    assert [task["subject"] for task in home.tasks()] == ["Plan 2027-01-05"]
    home.model()
    home.arc("run")
    assert sensor_row(home, "plan")["cost_today_usd"] == 0.00012


def test_the_help_names_every_kind_of_new_sensor(home):
    refusal = home.arc("sensors", "new", "x", "--kind", "zzz", code=2).stderr
    kinds = refusal.partition("one of: ")[2].partition(".")[0].split(", ")
    shown = home.arc("sensors", "new", "--help").stdout
    assert "webhook" in kinds and [kind for kind in kinds if kind not in shown] == []


def test_a_dry_run_stores_nothing_and_new_sensors_work(home):
    home.write("inbox/a.txt", "x")
    for kind in ("python", "schedule", "files", "command"):
        home.arc("sensors", "new", kind, "--kind", kind)
        result = home.json("sensors", "run", kind, "--dry-run")
        assert result["result"] == ("nothing new" if kind == "command" else "would queue")
    assert (home.tasks(), home.sql("SELECT * FROM sensors")) == ([], [])
    assert "exists" in home.arc("sensors", "new", "files", code=1).stderr
    assert "'files'" in home.arc("sensors", "run", "filez", code=1).stderr


def test_slips_that_would_repeat_or_drop_events_are_named(home):
    head = 'from arc import NewTask, sensor\n@sensor(every="1m")\ndef check(ctx):\n'
    home.write("sensors/keys.py", f'{head}    ctx.state["seen"] = [{{1: True}}]\n    yield NewTask("x")')
    home.write("sensors/two.py", f'{head}    return [NewTask("a"), NewTask("b")]')
    home.arc("sensors", code=None)
    errors = {each["name"]: each["last_error"] for each in home.json("sensors", "list")}
    assert "str(1)" in errors["keys"] and "source=" in errors["two"]
    assert [task["subject"] for task in home.tasks()] == ["a"]


def test_a_cron_slot_that_fails_is_tried_again_until_the_owner_is_told(home):
    alerts = home.listen()
    body = 'def check(ctx):\n    yield NewTask((ctx.home / "subject").read_text())'
    home.write("sensors/daily.py", f'from arc import NewTask, sensor\n@sensor(cron="0 6 * * *")\n{body}')

    def sense(*times):
        for time in times:
            home.arc("sensors", now=f"2030-01-{time}:00Z", code=None)

    sense("01T05:00", "01T06:00")
    home.write("subject", "Late")
    sense("01T06:06", "01T06:12")
    (home.root / "subject").unlink()
    sense("02T06:00", "02T06:06", "02T06:12", "02T06:18")
    assert [task["subject"] for task in home.tasks()] == ["Late"] and len(alerts()) == 1
    assert home.sql("SELECT failures FROM sensors WHERE name = 'daily'") == [(3,)]
