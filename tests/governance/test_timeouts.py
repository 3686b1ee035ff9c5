"""What time does to tasks that agents hold, and what a crash of the dispatcher does not."""

from arc.governance import review, work


def hold(office, agent, *steps):
    task_id = office.add()
    for step in (work.claim, *steps):
        step(agent, task_id)
    return task_id


def test_each_timeout_acts_once_and_no_sooner(office):
    ann = office.hire("ann")
    claimed, active, waiting = (
        hold(office, ann),
        hold(office, ann, work.start),
        hold(office, ann, work.start, work.submit),
    )
    assert office.enforce(hours=23, minutes=59) == [] and office.task(claimed).status == "claimed"
    (missed,) = office.enforce(minutes=2)
    assert f"#{active}" in missed and "no checkpoint from ann" in missed
    assert (office.task(claimed).status, office.task(claimed).assignee) == ("pending", None)
    assert work.history(office.owner, claimed)[-1]["reason"].startswith("Claim timeout")
    assert office.enforce(hours=1) == []

    work.checkpoint(ann, active, "Half done")
    assert office.enforce(hours=22, minutes=58) == []
    (late,) = office.enforce(minutes=2)
    assert f"arc tasks approve {waiting}" in late
    (missed_again,) = office.enforce(hours=119)
    assert missed_again == missed and office.task(active).status == "active"
    (abandoned,) = office.enforce(hours=1)
    assert f"arc tasks reopen {active}" in abandoned and office.task(active).status == "abandoned"
    assert office.enforce(days=30) == [] and review.approve(office.owner, waiting).status == "completed"
    assert office.home.json("status")["alerts"] == []


def test_a_tick_enforces_the_settings_and_spares_a_live_run(office, home):
    home.configure(governance={"claimed_timeout": "1h", "active_timeout": "2h"})
    ann = office.hire("ann")
    claimed = office.add(agent="ann")
    work.claim(ann, claimed)
    office.wait(minutes=61)
    running = office.add(script='env -i PATH="$PATH" ARC_NOW=2026-04-01T00:00:00Z arc sensors')
    home.arc("tick")
    assert (office.task(claimed).status, office.task(running).status) == ("pending", "completed")


def test_recovery_after_a_crash_touches_only_the_dispatchers_task(office, home):
    ann = office.hire("ann")
    held = [hold(office, ann), hold(office, ann, work.start), office.add(script="kill -9 $PPID")]
    home.arc("run", code=-9)
    assert office.task(held[2]).status == "active"
    home.arc("tick", code=None)
    assert [office.task(each).status for each in held] == ["claimed", "active", "failed"]
