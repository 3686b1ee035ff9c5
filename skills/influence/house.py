"""House: the host. It gives players their turns, keeps the ballots secret until the reveal, and counts them."""

from collections import Counter

from arc.charts import Action, Chart, Missing, assign, send_parent

from . import events, rules
from .events import Data, narrate, tell, tell_players


def announce(context: Data, text: str, **facts: object) -> list[Action]:
    line, everyone = f"House: {text}", context["players"] + context["jury"]
    return [narrate(line), *tell_players(context, everyone, "NEWS", line=line, **facts)]


def still_at_risk(context: Data) -> list[str]:
    return [name for name in context["at_risk"] if name in context["players"]]


def turns(context: Data) -> dict[str, list[str]]:
    """Who acts in this phase, each with the players they may name."""
    phase, players, holder = context["phase"], context["players"], context["holder"]
    if phase == "REVEAL":
        return {}
    if phase == "POWER":
        at_risk = still_at_risk(context)
        return {holder: at_risk} if holder in players and len(at_risk) > 1 else {}
    acting = rules.voters(players, context["jury"]) if phase == "VOTE" else players
    return {name: [other for other in players if other != name] for name in acting}


def open_phase(context: Data, event: Data) -> list[Action]:
    waiting = turns(context)
    turn = {key: context[key] for key in ("phase", "round", "players")}
    return [
        assign(waiting=waiting, choices={}),
        *(tell(context, f"player-{name}", "YOUR_TURN", **turn, options=waiting[name]) for name in waiting),
    ]


def is_their_turn(context: Data, event: Data) -> bool | Missing:
    return event["player"] in context["waiting"] or Missing(f"it is not {event['player']}'s turn")


def take_choice(context: Data, event: Data) -> Data:
    name, choice = event["player"], event.get("choice")
    counts = choice in context["waiting"][name]
    return {
        "waiting": {other: options for other, options in context["waiting"].items() if other != name},
        "choices": {**context["choices"], name: choice} if counts else context["choices"],
    }


def forget_leaver(context: Data, event: Data) -> Data:
    name = event["player"]
    return {
        **{group: [one for one in context[group] if one != name] for group in ("players", "jury")},
        "waiting": {other: options for other, options in context["waiting"].items() if other != name},
    }


def call_time(context: Data, event: Data) -> list[Action]:
    late = list(context["waiting"])
    return [
        narrate(f"House: Time is up for {rules.listed(late)}."),
        *tell_players(context, late, "TIME_UP"),
        assign(waiting={}),
    ]


def count_votes(context: Data) -> list[Action]:
    players, choices = context["players"], context["choices"]
    ballots = {name: choices[name] for name in players + context["jury"] if choices.get(name) in players}
    holder, at_risk = rules.standings(ballots, players, rules.dice(context["seed"], "lot", context["round"]))
    jury = "The jury has voted too. " if len(players) == 2 and context["jury"] else ""
    return [
        assign(ballots=ballots, holder=holder, at_risk=at_risk, by_lot=rules.needs_lot(ballots, players)),
        *announce(context, f"{jury}{holder} holds the power. At risk: {rules.listed(sorted(at_risk))}."),
    ]


def seal_choice(context: Data) -> list[Action]:
    """Without a choice, the player with the most votes against goes."""
    at_risk, chosen = still_at_risk(context), context["choices"].get(context["holder"])
    going = chosen if chosen in at_risk else next(iter(at_risk), None)
    how = f"{context['holder']} has chosen." if chosen in at_risk else "The votes decide."
    return [assign(going=going), narrate(f"House: {how}")]


def reveal(context: Data) -> list[Action]:
    ballots, going = context["ballots"], context["going"]
    votes = ", ".join(f"{voter} against {name}" for voter, name in ballots.items()) or "none"
    tally = ", ".join(f"{name} {count}" for name, count in Counter(ballots.values()).most_common())
    lot = " A tie went by lot." if context["by_lot"] else ""
    told = announce(context, f"The votes: {votes}{f' ({tally})' if tally else ''}.{lot}", ballots=ballots)
    if going not in context["players"]:
        return [*told, *announce(context, "Nobody is eliminated.")]
    verdict = announce(context, f"{going} is eliminated.")
    return [*told, *verdict, send_parent({"type": "ELIMINATED", "player": going})]


def close_phase(context: Data, event: Data) -> list[Action]:
    phase = context["phase"]
    if phase in rules.OPENINGS:
        closing = [tell(context, f"room-{rules.OPENINGS[phase].room}", "PHASE_CLOSED")]
    else:
        closing = {"VOTE": count_votes, "POWER": seal_choice, "REVEAL": reveal}[phase](context)
    return [*closing, send_parent("END_ROUND")]


house = Chart(
    {
        "id": "house",
        "input": {"game": str, "seed": int},
        "events": {
            "PHASE_CHANGED": events.PHASE_CHANGED,
            "TURN_TAKEN": {"player": str, "choice": str | None},
            "TIME_UP": {},
            "PLAYER_LEFT": events.PLAYER,
        },
        "emits": {"LINE": events.LINE},
        "context": lambda input: {**input, "players": [], "jury": [], "waiting": {}, "holder": None},
        "on": {"PLAYER_LEFT": {"actions": assign(forget_leaver)}},
        "initial": "backstage",
        "states": {
            "backstage": {
                "on": {
                    "PHASE_CHANGED": {
                        "guard": lambda context, event: event["phase"] in rules.DIARY_ROOMS,
                        "target": "hosting",
                        "actions": assign(lambda context, event: events.fields(event)),
                    },
                },
            },
            "hosting": {
                "entry": open_phase,
                "on": {
                    "TURN_TAKEN": {"guard": is_their_turn, "actions": assign(take_choice)},
                    "TIME_UP": {"actions": call_time},
                },
                "always": {
                    "guard": lambda context, event: not context["waiting"],
                    "target": "backstage",
                    "actions": close_phase,
                },
            },
        },
    }
)
