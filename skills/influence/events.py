"""What the machines say to each other. They share these shapes, and nothing else."""

from typing import Any, Literal

from arc.charts import Action, emit, send_address

Data = dict[str, Any]

KINDS = ("bot", "model", "person")
SEAT = {"name": str, "kind": Literal["bot", "model", "person"]}
PLAYER = {"player": str}
PHASE_CHANGED = {"phase": str, "round": int, "players": list[str], "jury": list[str]}
YOUR_TURN = {"phase": str, "round": int, "players": list[str], "options": list[str]}
QUESTION = {"phase": str, "reply_to": str}
MESSAGE = {"player": str, "text": str, "to": str | None, "image": str | None, "offer": bool | None}
# `line` is what the listener is shown. An anonymous room leaves out `speaker`.
HEARD = {"room": str, "line": str, "text": str, "speaker": str | None, "offer": bool | None}
LINE = {"text": str, "only": list[str] | None}


def fields(event: Data) -> Data:
    return {key: value for key, value in event.items() if key != "type"}


def tell(context: Data, actor: str, event: str, /, **data: Any) -> Action:
    """Send to one of the game's actors: `house`, `room-lobby`, `player-Ada`."""
    return send_address(f"{context['game']}/{actor}", {"type": event, **data})


def tell_players(context: Data, players: list[str], event: str, /, **data: Any) -> list[Action]:
    return [tell(context, f"player-{name}", event, **data) for name in players]


def narrate(text: str, only: list[str] | None = None) -> Action:
    """A line of the transcript. With `only`, no other player is shown it."""
    return emit({"type": "LINE", "text": text, "only": only})
