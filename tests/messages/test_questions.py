"""A blocked task's question says how to answer it, in the terms of where it is read."""

import json

from arc.messages.chats.notices import say
from arc.store import chat_posts, chats, notices
from arc.tasks import commands, queue
from arc.tasks.new import NewTask


def test_a_chat_replaces_the_command_line_with_its_own_way_to_answer(home):
    with home.app() as app:
        task = queue.add(app, NewTask("Order lunch")).task
        commands.close(app, task.id, "blocked", "Soup or salad?")
        (notice,) = notices.of_task(app.db, task.id)
        chat = chats.ensure(app.db, "terminal", "here", None)
        say(app, chat, notice)
        said = json.dumps([piece.content for piece in chat_posts.latest(app.db, chat.id, 10)])
    assert notice.text.endswith('Soup or salad?\nAnswer with: arc tasks answer 1 "..."')
    assert "Soup or salad?" in said and "/answer 1" in said and "arc tasks answer" not in said
