"""A player's private memory: trust, alliances, promises and what they have heard."""

import re

from . import rules
from .events import Data
from .orders import Order

REMEMBERED_LINES = 60


def blank() -> Data:
    return {"trust": {}, "offers_made": [], "offers_had": [], "promise": None, "heard": [], "diary": ""}


def allies(me: Data) -> list[str]:
    """An alliance is an offer in each direction."""
    return [name for name in me["offers_made"] if name in me["offers_had"]]


def trust(me: Data, name: str) -> int:
    return int(me["trust"].get(name, 0))


def named(me: Data, text: str) -> list[str]:
    words = set(re.findall(r"\w+", text))
    return [name for name in me["players"] if name in words]


def shifted(me: Data, changes: dict[str, int]) -> dict[str, int]:
    new = {name: trust(me, name) + change for name, change in changes.items() if name != me["name"]}
    return {
        **me["trust"],
        **{name: max(-rules.MAX_TRUST, min(rules.MAX_TRUST, n)) for name, n in new.items()},
    }


def remember(me: Data, event: Data) -> Data:
    return {"heard": [*me["heard"], event["line"]][-REMEMBERED_LINES:]}


def hear(me: Data, event: Data) -> Data:
    """Being named makes a player suspect, naming me makes an enemy, and a whisper makes a friend."""
    speaker, accused = event.get("speaker"), named(me, event["text"])
    if speaker == me["name"]:
        return {}
    believed = speaker is None or trust(me, speaker) >= 0
    changes = {name: -1 for name in accused if believed and name not in (speaker, *allies(me))}
    if speaker and event["room"] == "whispers":
        changes[speaker] = 2
    elif speaker and me["name"] in accused:
        changes[speaker] = -2
    offered = [speaker] if event.get("offer") and speaker not in me["offers_had"] else []
    return {"trust": shifted(me, changes), "offers_had": me["offers_had"] + offered}


def see_ballots(me: Data, event: Data) -> Data:
    """A vote against me ends an alliance; a vote like mine earns trust."""
    ballots = event.get("ballots")
    if ballots is None:
        return {}
    enemies = [voter for voter, name in ballots.items() if name == me["name"]]
    friends = [voter for voter, name in ballots.items() if name == ballots.get(me["name"])]
    ended = [*enemies, ballots.get(me["name"])]
    return {
        "trust": shifted(me, dict.fromkeys(friends, 1) | dict.fromkeys(enemies, -3)),
        **{key: [name for name in me[key] if name not in ended] for key in ("offers_made", "offers_had")},
        "promise": None,
    }


def note(me: Data, order: Order) -> Data:
    """What giving an order changes in the player's own mind."""
    if order.verb == "trust":
        return {"trust": {**me["trust"], order.name: int(order.text)}}
    if order.verb == "diary":
        return {"diary": order.text}
    if order.verb not in ("whisper", "ally"):
        return {}
    targets = [name for name in named(me, order.text) if name not in (me["name"], order.name)]
    offered = [order.name] if order.verb == "ally" and order.name not in me["offers_made"] else []
    return {"promise": targets[0] if targets else me["promise"], "offers_made": me["offers_made"] + offered}


def summary(me: Data) -> str:
    others = [name for name in me["players"] if name != me["name"]]
    scores = ", ".join(f"{name} {trust(me, name):+d}" for name in others)
    friends = rules.listed([name for name in allies(me) if name in others]) or "none"
    promise = f" You spoke of voting against {me['promise']}." if me["promise"] in others else ""
    return f"Your trust: {scores}. Your allies: {friends}.{promise}"
