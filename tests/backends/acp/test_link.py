"""What an agent says reaches the inbox in its order."""

import asyncio
import json
import queue
import threading

import pytest

from arc.backends.acp.link import Answer, Link, Notice
from arc.backends.acp.permissions import Judge


@pytest.mark.parametrize("ending", [{"result": {}}, {"error": {"code": 1, "message": "No"}}])
@pytest.mark.parametrize("turns", range(4))
def test_an_answer_does_not_overtake_the_last_words(tmp_path, turns, ending):
    is_read = threading.Event()

    class Starved(Link):
        """As on a busy machine, the agent has answered before the question is known to have gone out."""

        async def send(self, message):
            self._write(b"\n")
            is_read.wait()
            for _ in range(turns):
                await asyncio.sleep(0)

        def _read(self):
            super()._read()
            is_read.set()

    inbox, said = queue.Queue(), [{"method": "session/update", "params": {}}, {"id": 0, **ending}]
    words = ["sh", "-c", 'read line; printf "%s\\n" "$@"', "agent", *map(json.dumps, said)]
    Starved(words, str(tmp_path), {}, inbox, Judge([], own_tools=False)).ask("session/prompt", {})
    assert [type(inbox.get(timeout=60)) for _ in said] == [Notice, Answer]
