"""kind = "webhook": a task for each signed delivery that the dashboard received at POST /hooks/NAME."""

import json
import re
from collections.abc import Iterator
from typing import Any

from arc import Context, NewTask, Table, keys, text

# A delivery makes the sensor due at once; this only catches one that came while it was running.
EVERY = "5m"
MAX_PER_RUN = 1000
MAX_PAYLOAD_CHARACTERS = 20_000
MAX_DEPTH = 3


class Options(Table):
    secret_env = keys.string("", "The variable that holds the secret. Empty: the credential NAME/secret.")
    events = keys.strings([], 'The events that make a task, like "push" or "issues.opened". Empty: all.')


def check(ctx: Context, options: Options) -> Iterator[tuple[NewTask, dict[str, str]]]:
    read = 0
    while read < MAX_PER_RUN and (page := ctx.deliveries(ctx.state.get("after", 0))):
        for delivery in page:
            payload, shown = _parse(delivery.body)
            values = dict(_placeholders(payload)) | {
                "event": delivery.event,
                "delivery": delivery.delivery_id,
            }
            event = ".".join(filter(None, [delivery.event, values.get("action")]))
            if not options.events or {delivery.event, event} & set(options.events):
                heading = f"Delivery {delivery.delivery_id}, received at {delivery.received_at}:"
                task = NewTask(
                    f"Webhook {ctx.name}: {event or delivery.delivery_id}",
                    description=f"{heading}\n\n{text.keep_ends(shown, MAX_PAYLOAD_CHARACTERS)}",
                    source=delivery.delivery_id,
                    once=True,
                    untrusted=True,
                )
                yield task, values
        ctx.state["after"] = page[-1].id
        read += len(page)


def _parse(body: str) -> tuple[Any, str]:
    """The payload, and its text for the task. What isn't JSON is passed on as it came."""
    try:
        payload = json.loads(body)
        return payload, json.dumps(payload, indent=1, ensure_ascii=False)
    except (ValueError, RecursionError):
        return None, body


def _placeholders(payload: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """{"issue": {"title": ...}} fills {issue_title}."""
    if isinstance(payload, dict) and len(path) < MAX_DEPTH:
        for key, value in payload.items():
            yield from _placeholders(value, (*path, re.sub(r"\W", "_", key)))
    elif path and isinstance(payload, str | int | float):
        yield "_".join(path), text.one_line(str(payload), 500)
