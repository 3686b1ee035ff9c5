"""Room: a channel. It decides who may speak, how often, with what, and who hears it."""

from arc import text
from arc.charts import Action, Chart, assign

from . import events, rules
from .events import Data, narrate, tell_players
from .roll_call import tick_off


def is_opened(context: Data, event: Data) -> bool:
    opening = rules.OPENINGS.get(event["phase"])
    return opening is not None and opening.room == context["name"]


def set_terms(context: Data, event: Data) -> Data:
    return {**rules.OPENINGS[event["phase"]]._asdict(), "players": event["players"], "sent": {}}


def objection(context: Data, message: Data) -> str | None:
    speaker, to = message["player"], message.get("to")
    if speaker not in context["players"]:
        return "only players who are still in may speak"
    if context["sent"].get(speaker, 0) >= context["cap"]:
        return f"the cap on messages in this phase is {context['cap']}"
    if message.get("image") and not context["media"]:
        return "images are not allowed here"
    if not message["text"].strip() or len(message["text"] + (message.get("image") or "")) > rules.MAX_TEXT:
        return f"a message has 1 to {rules.MAX_TEXT} characters"
    if context["mode"] != "direct":
        return "nothing is private here" if to else None
    return None if to in context["players"] and to != speaker else "a whisper goes to one other player"


def refuse(message: Data, reason: str) -> Action:
    return narrate(f"{message['player']}'s message is refused: {reason}.", only=[message["player"]])


def wording(mode: str, message: Data) -> str:
    body = message["text"] + (f" [image: {message['image']}]" if message.get("image") else "")
    verb = "offers an alliance" if message.get("offer") else "whispers"
    heading = {
        "public": message["player"],
        "direct": f"{message['player']} {verb} to {message.get('to')}",
        "anonymous": "Rumor",
    }
    # On one line, so that no message can pass for a second one from somebody else.
    return f"{heading[mode]}: {text.one_line(body, rules.MAX_TEXT * 2)}"


def carry(context: Data, event: Data) -> list[Action]:
    if reason := objection(context, event):
        return [refuse(event, reason)]
    speaker, mode = event["player"], context["mode"]
    heard = {"room": context["name"], "line": wording(mode, event), "text": event["text"]}
    count = assign(sent={**context["sent"], speaker: context["sent"].get(speaker, 0) + 1})
    if mode == "anonymous":
        return [count, assign(held=[*context["held"], heard])]
    pair = [speaker, event["to"]] if mode == "direct" else None
    offer = bool(pair and event.get("offer"))
    return [count, *deliver(context, {**heard, "speaker": speaker, "offer": offer}, only=pair)]


def deliver(context: Data, heard: Data, only: list[str] | None = None) -> list[Action]:
    return [
        narrate(heard["line"], only),
        *tell_players(context, only or context["players"], "HEARD", **heard),
    ]


def release(context: Data, event: Data) -> list[Action]:
    """Anonymous messages come out together and sorted, or their order would tell who wrote them."""
    held = sorted(context["held"], key=lambda heard: heard["line"])
    return [assign(held=[]), *(action for heard in held for action in deliver(context, heard))]


room = Chart(
    {
        "id": "room",
        "input": {"game": str, "name": str},
        "events": {
            "PHASE_CHANGED": events.PHASE_CHANGED,
            "MESSAGE": events.MESSAGE,
            "PHASE_CLOSED": {},
            "PLAYER_LEFT": events.PLAYER,
        },
        "emits": {"LINE": events.LINE},
        "context": lambda input: {**input, "players": [], "held": []},
        "on": {"PLAYER_LEFT": {"actions": tick_off}},
        "initial": "closed",
        "states": {
            "closed": {
                "on": {
                    "PHASE_CHANGED": {"guard": is_opened, "target": "open", "actions": assign(set_terms)},
                    "MESSAGE": {"actions": lambda context, event: refuse(event, "the room is closed")},
                },
            },
            "open": {
                "exit": release,
                "on": {"MESSAGE": {"actions": carry}, "PHASE_CLOSED": "closed"},
            },
        },
    }
)
