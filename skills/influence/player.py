"""Player: one seat, played by a bot, a model or a person. Its context is that player's private mind."""

from arc.charts import Action, Chart, Missing, assign, send_address, send_parent

from . import bots, briefing, events, mind, orders
from .events import Data, narrate, tell
from .orders import Order

ROOMS = {"say": "room-lobby", "whisper": "room-whispers", "ally": "room-whispers", "rumor": "room-rumors"}
# The ready checks at which a person is really asked: before the game, and after each round.
PAUSES = ("INIT", "REVEAL_DR")


def carry_out(me: Data, order: Order) -> list[Action]:
    noted = assign(lambda me, event: mind.note(me, order))
    if order.verb not in ROOMS:
        return [noted]
    message = {"text": order.text, "to": order.name, "image": order.image, "offer": order.verb == "ally"}
    return [noted, tell(me, ROOMS[order.verb], "MESSAGE", player=me["name"], **message)]


def play(me: Data, answer: str) -> list[Action]:
    """Every kind of player ends its turn here. An answer with no order in it is a pass."""
    name, given = me["name"], orders.usable(answer, me["turn"])
    actions = [action for order in given for action in carry_out(me, order)]
    if not given:
        actions.append(narrate(f"{name} gave no usable answer, and passes.", only=[name]))
    if any(order.verb == "leave" for order in given):
        return [*actions, send_parent({"type": "PLAYER_LEFT", "player": name})]
    choice = next((order.name for order in given if order.verb in ("vote", "eliminate")), None)
    return [*actions, tell(me, "house", "TURN_TAKEN", player=name, choice=choice)]


def is_for_this_turn(me: Data, event: Data) -> bool | Missing:
    same = all(event[key] == me["turn"][key] for key in ("phase", "round"))
    return same or Missing("that turn is over")


def confide(me: Data, event: Data) -> list[Action]:
    entry = {"type": "DIARY_ENTRY", "player": me["name"], "text": me["diary"]}
    return [send_address(event["reply_to"], entry), assign(diary="")]


def say_ready(me: Data, event: Data) -> Action:
    return send_address(me["asked_by"], {"type": "PLAYER_READY", "player": me["name"]})


note_turn = assign(turn=lambda me, event: events.fields(event), players=lambda me, event: event["players"])
note_asker = assign(asked_by=lambda me, event: event["reply_to"])

player = Chart(
    {
        "id": "player",
        "input": {"game": str, "seed": int, **events.SEAT},
        "events": {
            "YOUR_TURN": events.YOUR_TURN,
            "TIME_UP": {},
            "HEARD": events.HEARD,
            "NEWS": {"line": str, "ballots": dict[str, str] | None},
            "DIARY_QUESTION": events.QUESTION,
            "ARE_YOU_READY": events.QUESTION,
            "ORDERS": {"phase": str, "round": int, "text": str},
            "READY": {},
        },
        "emits": {"LINE": events.LINE},
        "context": lambda input: {**input, **mind.blank(), "players": []},
        "on": {
            "HEARD": {"actions": [assign(mind.remember), assign(mind.hear)]},
            "NEWS": {"actions": [assign(mind.remember), assign(mind.see_ballots)]},
            "DIARY_QUESTION": {"actions": confide},
            "TIME_UP": ".listening",
        },
        "initial": "listening",
        "states": {
            "listening": {
                "on": {
                    "YOUR_TURN": [
                        {"guard": "is_model", "target": "asking_model", "actions": note_turn},
                        {"guard": "is_person", "target": "asking_person", "actions": note_turn},
                        {"actions": [note_turn, lambda me, event: play(me, bots.move(me))]},
                    ],
                    "ARE_YOU_READY": [
                        {"guard": ["is_person", "is_pause"], "target": "pausing", "actions": note_asker},
                        {"actions": [note_asker, say_ready]},
                    ],
                },
            },
            "asking_model": {
                "invoke": {
                    "src": "task",
                    "id": "move",
                    "input": briefing.task,
                    "onDone": {"target": "listening", "actions": lambda me, event: play(me, event["output"])},
                    "onError": {"target": "listening", "actions": lambda me, event: play(me, "")},
                },
            },
            "asking_person": {
                "on": {
                    "ORDERS": {
                        "guard": is_for_this_turn,
                        "target": "listening",
                        "actions": lambda me, event: play(me, event["text"]),
                    },
                },
            },
            "pausing": {"on": {"READY": {"target": "listening", "actions": say_ready}}},
        },
    },
    guards={
        "is_model": lambda me, event: me["kind"] == "model",
        "is_person": lambda me, event: me["kind"] == "person",
        "is_pause": lambda me, event: event["phase"] in PAUSES,
    },
)
