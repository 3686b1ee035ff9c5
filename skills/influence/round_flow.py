"""RoundFlow: the course of one phase. Play, then the diary room, then a ready check."""

from arc.charts import Chart, assign, forward

from . import events, roll_call, rules
from .diary import diary
from .events import Data, tell
from .ready_to_play import ready_to_play


def calling(child: str, then: str) -> Data:
    """A state that lasts until `child` has heard from everyone."""
    return {
        "invoke": {
            "src": child,
            "id": child,
            "input": lambda context, event: {
                **context,
                "address": f"{context['address']}/{child}",
                "phase": rules.DIARY_ROOMS[context["phase"]],
            },
            "onDone": then,
        },
        "on": {"PLAYER_LEFT": {"actions": [roll_call.tick_off, forward(child)]}},
    }


round_flow = Chart(
    {
        "id": "round_flow",
        "input": roll_call.INPUT,
        "events": {"END_ROUND": {"players": list[str]}, "PLAYER_LEFT": events.PLAYER},
        "context": lambda input: input,
        "initial": "gameplay",
        "states": {
            "gameplay": {
                # The House ends the round either way, so that it can first count what has come in.
                "after": {"timeout": {"actions": lambda context, event: tell(context, "house", "TIME_UP")}},
                "on": {
                    "END_ROUND": {
                        "target": "diary",
                        "actions": assign(players=lambda context, event: event["players"]),
                    },
                    "PLAYER_LEFT": {"actions": roll_call.tick_off},
                },
            },
            "diary": calling("diary", then="strategy"),
            "strategy": calling("ready_to_play", then="end"),
            "end": {"type": "final"},
        },
    },
    delays={"timeout": lambda context, event: context["timeout"]},
    actors={"diary": diary, "ready_to_play": ready_to_play},
)
