"""When the chats' turns must be looked at again."""

from arc.dispatch import due
from arc.store import chats, tasks
from arc.tasks import queue
from arc.tasks.new import NewTask


def test_only_a_turn_that_was_put_off_wakes_the_turns(home):
    days = [f"2100-01-0{day}T00:00:00.000Z" for day in (1, 2, 3, 4)]
    with home.app() as app:
        chat = chats.ensure(app.db, "terminal", "here", None)
        for day, is_turn in zip(days[1:], (False, True, True), strict=True):
            task = queue.add(app, NewTask("Later")).task
            tasks.update(app.db, task.id, {"scheduled_for": day})
            chats.link(app.db, task.id, chat.id, None, is_turn=is_turn)
        assert due.first(app, "dispatch", days[0]) == days[1]
        assert [due.first(app, "turns", day) for day in days] == [days[2], days[2], days[3], None]
