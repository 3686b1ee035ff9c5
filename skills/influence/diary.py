"""Diary: after each phase, every player may confide in the audience. No other player hears it."""

from arc.charts import Action, Chart

from . import events
from .events import Data, narrate
from .roll_call import INPUT, ask, everyone_answered, is_awaited, patience, tick_off


def write_down(context: Data, event: Data) -> Action | None:
    name = event["player"]
    return narrate(f"{name}'s diary: {event['text']}", only=[name]) if event["text"] else None


diary = Chart(
    {
        "id": "diary",
        "input": INPUT,
        "events": {"DIARY_ENTRY": {"player": str, "text": str}, "PLAYER_LEFT": events.PLAYER},
        "emits": {"LINE": events.LINE},
        "context": lambda input: input,
        "initial": "open",
        "states": {
            "open": {
                "entry": ask("DIARY_QUESTION"),
                "on": {
                    "DIARY_ENTRY": {"guard": is_awaited, "actions": [write_down, tick_off]},
                    "PLAYER_LEFT": {"actions": tick_off},
                },
                "always": {"guard": everyone_answered, "target": "closed"},
                "after": {"patience": "closed"},
            },
            "closed": {"type": "final"},
        },
    },
    delays={"patience": patience},
)
