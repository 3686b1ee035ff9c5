"""Takes the engine's place. It answers from MODEL.replies, and adds each request to MODEL.requests."""

import json
from pathlib import Path
from types import SimpleNamespace


def CommonParams():
    return SimpleNamespace(
        model=SimpleNamespace(), cpuparams=SimpleNamespace(), cpuparams_batch=SimpleNamespace()
    )


class Server:
    def __init__(self, options):
        self.model = Path(options.model.path)
        self.replies = json.loads(self.model.with_suffix(".replies").read_text())

    def handle_chat_completions(self, body, receive):
        if body["max_tokens"] == 1:
            return
        with self.model.with_suffix(".requests").open("a") as requests:
            print(json.dumps(body), file=requests)
        reply = self.replies.pop(0)
        if "error" in reply:
            receive(reply)
            return
        receive({"choices": [{"delta": reply, "finish_reason": "stop"}]})
        receive({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})
