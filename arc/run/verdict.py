"""What a run's ending means for its task."""

from itertools import takewhile

from arc import clock
from arc.app import App
from arc.messages import notify
from arc.run.state import Ending
from arc.store import chats, cycles, journal
from arc.store.outcomes import Outcome
from arc.store.tasks import Task
from arc.tasks import pauses
from arc.tasks.lifecycle import get, move
from arc.tasks.routes import Route
from arc.text import keep_ends

FIRST_BACK_OFF_SECONDS = 60
LONGEST_BACK_OFF_SECONDS = 3600
MAX_DETAIL = 30_000
# The outages that waiting doesn't mend.
LASTING = ("login", "setup")

_REMEDIES = {
    "login": "Log in again, or renew the key in .env; `arc resume` then tries at once.",
    "setup": "Mend that, and `arc resume` tries at once; `arc doctor` says more.",
    "rate_limit": "Nothing needs doing, unless you want a higher quota or a [fallback].",
    "overloaded": "Nothing needs doing, unless you want a [fallback].",
    "network": "Check the network and model.base_url.",
}


def judge(app: App, task_id: int, ending: Ending) -> Task:
    """Move the task as the ending demands, in the caller's transaction. One that was closed meanwhile stays so."""
    task = get(app, task_id)
    if task.status != "active":
        return task
    match ending.outcome:
        case Outcome.FINISHED:
            return _complete(app, task, ending)
        case Outcome.CUT_OFF | Outcome.CHECK_FAILED:
            return _try_again(app, task, ending)
        case Outcome.DAY_OVER_BUDGET if question := _too_big_for_a_day(app, task):
            return move(app, task.id, "block", question)
        case Outcome.OUTAGE | Outcome.DAY_OVER_BUDGET:
            return move(app, task.id, "requeue", ending.text, attempt_count=task.attempt_count - 1)
        case Outcome.OVER_BUDGET:
            return block_at_cap(app, task)
        case Outcome.CRASHED | Outcome.INTERRUPTED:
            reason = f"{ending.text}. It may be half done, so it is not started again by itself."
            remedy = f"See `arc why {task.id}`; `arc tasks retry {task.id}` runs it again."
            text = f"Task #{task.id} ({task.subject}) failed. {reason}\n{remedy}"
            notify.tell(app, text, kind="result", task_id=task.id)
            return move(app, task.id, "fail", reason)
    return move(app, task.id, "fail", ending.text or f"The run ended as {ending.outcome}")


def _complete(app: App, task: Task, ending: Ending) -> Task:
    if not (task.script or chats.is_turn(app.db, task.id)):
        app.record(
            "task", task.id, "fallback", "The model finished without closing its task, so the fallback did"
        )
    summary = keep_ends(ending.text, 2000) or "The model finished without a word."
    detail = app.clean(keep_ends(ending.text, MAX_DETAIL)) if len(ending.text) > len(summary) else None
    return move(app, task.id, "submit" if task.review else "complete", summary, result_detail=detail)


def _try_again(app: App, task: Task, ending: Ending) -> Task:
    used, most = task.attempt_count - task.attempts_before, app.settings.dispatch.max_attempts
    reason = f"Attempt {used} of {most}: {ending.text}"
    if is_last_attempt(app, task):
        return move(app, task.id, "fail", reason)
    wait = clock.back_off(used - 1, FIRST_BACK_OFF_SECONDS, LONGEST_BACK_OFF_SECONDS, factor=4)
    return move(app, task.id, "requeue", reason, scheduled_for=clock.stamp_in(wait), backing_off=True)


def _too_big_for_a_day(app: App, task: Task) -> str | None:
    """The question for the owner, if the task would take each day's budget from the others and never end."""
    ran = [each for each in cycles.of_task(app.db, task.id) if each.outcome != Outcome.OUTAGE]
    stopped = list(takewhile(lambda each: each.outcome in (None, Outcome.DAY_OVER_BUDGET), reversed(ran)))
    budget, usd = app.settings.budget, sum(each.cost_usd for each in stopped)
    tokens = sum(each.tokens_in + each.tokens_out for each in stopped)
    if len(stopped) < 2 or not (0 < budget.daily_usd <= usd or 0 < budget.daily_tokens <= tokens):
        return None
    return (
        f"The day's budget has stopped it {len(stopped)} times in a row, after {tokens:,} tokens in all, so it "
        "now lets the other tasks go first. Raise [budget] or split the task; an answer starts it again."
    )


def block_at_cap(app: App, task: Task) -> Task:
    cap = app.settings.budget.task_usd
    question = f"It has reached its budget: ${task.cost_usd:.2f} spent, and budget.task_usd is ${cap:.2f}."
    return move(app, task.id, "block", f"{question} An answer allows it another ${cap:.2f}.")


def is_last_attempt(app: App, task: Task) -> bool:
    return task.attempt_count - task.attempts_before >= app.settings.dispatch.max_attempts


def was_failed_by_arc(app: App, task: Task) -> bool:
    """Whether the task's failure is Arc's verdict on a run, and not the word of the model or the owner."""
    moves = [entry for entry in journal.about(app.db, "task", task.id) if entry.to_state]
    return (moves[-1].action, moves[-1].actor) == ("fail", app.caller.name)


def note_outage(app: App, route: Route, backend: str, ending: Ending) -> None:
    """Pause the table, or only the task's own model where the others may well answer."""
    kind = ending.outage or "network"
    is_the_accounts = kind in ("network", "rate_limit") or ending.resume_at
    lane = route.role if is_the_accounts else route.lane
    what, remedy = f"The back end {backend}", _REMEDIES[kind]
    if route.role.startswith("models."):
        what += f" of [{route.role}]"
    if lane != route.role:
        what = f"The model {route.own} on {backend}"
        remedy += " Tasks on other models go on; `arc tasks update N --model NAME` moves one."
    reason = f"{what} is down ({kind.replace('_', ' ')}): {ending.text}"
    pauses.begin_outage(app, lane, reason, remedy, ending.resume_at, may_pass=kind not in LASTING)
