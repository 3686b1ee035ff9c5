"""ReadyToPlay: the game goes on when all players are ready, or when it has waited long enough."""

from arc.charts import Action, Chart

from . import events, rules
from .events import Data, narrate, tell_players
from .roll_call import INPUT, ask, everyone_answered, is_awaited, patience, tick_off


def stop_waiting(context: Data, event: Data) -> list[Action]:
    late = context["players"]
    return [
        narrate(f"House: We can't wait for {rules.listed(late)} any longer."),
        *tell_players(context, late, "TIME_UP"),
    ]


ready_to_play = Chart(
    {
        "id": "ready_to_play",
        "input": INPUT,
        "events": {"PLAYER_READY": events.PLAYER, "PLAYER_LEFT": events.PLAYER},
        "emits": {"LINE": events.LINE},
        "context": lambda input: input,
        "initial": "waiting",
        "states": {
            "waiting": {
                "entry": ask("ARE_YOU_READY"),
                "on": {
                    "PLAYER_READY": {"guard": is_awaited, "actions": tick_off},
                    "PLAYER_LEFT": {"actions": tick_off},
                },
                "always": {"guard": everyone_answered, "target": "all_ready"},
                "after": {"patience": {"target": "timed_out", "actions": stop_waiting}},
            },
            "all_ready": {"type": "final"},
            "timed_out": {"type": "final"},
        },
    },
    delays={"patience": patience},
)
