"""What Diary and ReadyToPlay have in common: ask every player, and wait a while for the answers."""

from collections.abc import Callable

from arc.charts import Action, assign

from .events import Data, tell_players

LONGEST_WAIT = 300
INPUT = {"game": str, "address": str, "phase": str, "players": list[str], "timeout": float}


def ask(question: str) -> Callable[[Data, Data], list[Action]]:
    return lambda context, event: tell_players(
        context, context["players"], question, phase=context["phase"], reply_to=context["address"]
    )


def is_awaited(context: Data, event: Data) -> bool:
    return event["player"] in context["players"]


def everyone_answered(context: Data, event: Data) -> bool:
    return not context["players"]


def patience(context: Data, event: Data) -> float:
    return float(min(context["timeout"], LONGEST_WAIT))


tick_off = assign(
    players=lambda context, event: [name for name in context["players"] if name != event["player"]]
)
