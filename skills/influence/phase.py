"""Phase: the root of a game. It knows the phase, the round and who is in, and starts every other actor."""

from arc.charts import Action, Chart, Missing, assign, emit, raise_event, send_to, spawn, stop

from . import events, rules
from .events import Data, narrate
from .house import house
from .player import player
from .ready_to_play import ready_to_play
from .room import room
from .round_flow import round_flow

STAFF = ("house", *(f"room-{name}" for name in rules.ROOMS))


def open_house(context: Data, event: Data) -> list[Action]:
    game = context["game"]
    return [
        spawn("house", id="house", input={"game": game, "seed": context["seed"]}),
        *(spawn("room", id=f"room-{name}", input={"game": game, "name": name}) for name in rules.ROOMS),
    ]


def seat_founders(context: Data, event: Data) -> list[Action]:
    """In the step that makes the game, so that no kill leaves it half seated."""
    founders = context["founders"].items()
    return [raise_event({"type": "PLAYER_JOINED", "name": name, "kind": kind}) for name, kind in founders]


def has_seat(context: Data, event: Data) -> bool | Missing:
    if problem := rules.wrong_with_name(event["name"]):
        return Missing(problem)
    if event["name"].lower() in map(str.lower, context["players"]):
        return Missing(f"{event['name']} has joined already")
    return len(context["players"]) < rules.MAX_PLAYERS or Missing(f"all {rules.MAX_PLAYERS} seats are taken")


def has_enough_players(context: Data, event: Data) -> bool | Missing:
    return len(context["players"]) >= rules.MIN_PLAYERS or Missing(f"it needs {rules.MIN_PLAYERS} players")


def seat(context: Data, event: Data) -> list[Action]:
    name, kind = event["name"], event["kind"]
    own = {"game": context["game"], "seed": context["seed"], "name": name, "kind": kind}
    return [
        assign(players=[*context["players"], name], seats={**context["seats"], name: kind}),
        spawn("player", id=f"player-{name}", input=own),
        narrate(f"{name} joins ({kind})."),
    ]


def may_leave(context: Data, event: Data) -> bool | Missing:
    name = event["player"]
    if context["started"] and context["players"] == [name]:
        return Missing(f"{name} has won")
    return name in context["players"] + context["jury"] or Missing(f"{name} is not in the game")


def leaves_one(context: Data, event: Data) -> bool:
    return bool(context["started"] and len(context["players"]) == 2 and event["player"] in context["players"])


def unseat(context: Data, event: Data) -> list[Action]:
    name = event["player"]
    waiting_on_them = [context["stage"]] if context["started"] else []
    return [
        assign({group: [one for one in context[group] if one != name] for group in ("players", "jury")}),
        stop(f"player-{name}"),
        narrate(f"{name} leaves the game."),
        *(send_to(actor, event) for actor in (*STAFF, *waiting_on_them)),
    ]


def eliminate(context: Data, event: Data) -> Action | None:
    name = event["player"]
    if name not in context["players"]:
        return None
    return assign(players=[one for one in context["players"] if one != name], jury=[*context["jury"], name])


def announce(phase: str) -> Data:
    """The state of one phase. Entering it tells subscribers, the House and the rooms."""

    def entry(context: Data, event: Data) -> list[Action]:
        news = {"type": "PHASE_CHANGED", "phase": phase}
        news |= {key: context[key] for key in ("round", "players", "jury")}
        return [assign(phase=phase), emit(news), *(send_to(actor, news) for actor in STAFF)]

    return {"entry": entry}


def child_input(id: str, phase: str, context: Data) -> Data:
    shared = {key: context[key] for key in ("game", "players", "timeout")}
    return {**shared, "address": f"{context['game']}/{id}", "phase": phase}


def stage(phase: str, then: object) -> Data:
    """A phase and its diary room. One RoundFlow lives through both, and its end moves the game on."""
    diary_room, id = rules.DIARY_ROOMS[phase], phase.lower()
    return {
        "entry": assign(stage=id),
        "invoke": {
            "src": "round_flow",
            "id": id,
            "input": lambda context, event: child_input(id, phase, context),
            "onDone": then,
        },
        "initial": phase,
        "states": {
            phase: {
                **announce(phase),
                "on": {"END_ROUND": {"target": diary_room, "actions": "end_round"}},
            },
            diary_room: announce(diary_room),
        },
    }


NEXT_ROUND = {"target": "lobby", "actions": assign(round=lambda context, event: context["round"] + 1)}

phase = Chart(
    {
        "id": "influence",
        "input": {"game": str, "seed": int, "timeout": float, "founders": dict[str, str]},
        "events": {
            "PLAYER_JOINED": events.SEAT,
            "PLAYER_LEFT": events.PLAYER,
            "START_GAME": {},
            "END_ROUND": {},
            "ELIMINATED": events.PLAYER,
        },
        "emits": {"PHASE_CHANGED": events.PHASE_CHANGED, "LINE": events.LINE, "GAME_OVER": {"winner": str}},
        "context": lambda input: {
            **input,
            "phase": "INIT",
            "stage": "ready",
            "round": 0,
            "started": False,
            "seats": {},
            "players": [],
            "jury": [],
        },
        "entry": [open_house, seat_founders],
        "on": {
            "PLAYER_LEFT": [
                {"guard": leaves_one, "target": ".over", "actions": unseat},
                {"guard": may_leave, "actions": unseat},
            ],
        },
        "initial": "INIT",
        "states": {
            "INIT": {
                **announce("INIT"),
                "initial": "gathering",
                "states": {
                    "gathering": {
                        "on": {
                            "PLAYER_JOINED": {"guard": has_seat, "actions": seat},
                            "START_GAME": {"guard": has_enough_players, "target": "starting"},
                        },
                    },
                    "starting": {
                        "entry": assign(started=True),
                        "invoke": {
                            "src": "ready_to_play",
                            "id": "ready",
                            "input": lambda context, event: child_input("ready", "INIT", context),
                            "onDone": "introduction",
                        },
                    },
                },
            },
            "introduction": stage("INTRODUCTION", then=NEXT_ROUND),
            "lobby": stage("LOBBY", then="whisper"),
            "whisper": stage("WHISPER", then="rumor"),
            "rumor": stage("RUMOR", then="vote"),
            "vote": stage("VOTE", then="power"),
            "power": stage("POWER", then="reveal"),
            "reveal": {
                **stage("REVEAL", then=[{"guard": "one_is_left", "target": "over"}, NEXT_ROUND]),
                "on": {"ELIMINATED": {"actions": eliminate}},
            },
            "over": {
                "type": "final",
                "entry": lambda context, event: emit({"type": "GAME_OVER", "winner": context["players"][0]}),
                "output": lambda context, event: {
                    "winner": context["players"][0],
                    "rounds": context["round"],
                },
            },
        },
    },
    guards={"one_is_left": lambda context, event: len(context["players"]) == 1},
    actions={
        "end_round": lambda context, event: send_to(
            context["stage"], {"type": "END_ROUND", "players": context["players"]}
        )
    },
    actors={
        "house": house,
        "room": room,
        "player": player,
        "round_flow": round_flow,
        "ready_to_play": ready_to_play,
    },
)
