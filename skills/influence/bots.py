"""The rule-based player. Its move follows from the seed, the turn and its own memory."""

from . import mind, rules
from .events import Data

# Once in this many votes, a bot forgets its promise and follows its grudges.
TURNCOAT_ODDS = 6
LINES = {
    "introduce": (
        "I'm {me}. I came to make friends, and I mean to outlast them.",
        "{me} here. I listen more than I talk.",
        "Call me {me}. I keep my promises, mostly.",
        "I'm {me}, and I never forget a vote.",
        "{me}. I have no plan at all, which is what a planner would say.",
        "Hello, I'm {me}. Tell me a secret and it's safe.",
        "The name is {me}. I'd rather be trusted than liked.",
        "I'm {me}, and I'm only here for the gossip.",
    ),
    "accuse": (
        "Has anyone else noticed how careful {foe} is?",
        "I can't get a straight answer out of {foe}.",
        "{foe} is playing all of us.",
        "If {foe} reaches the final, the rest of us lose.",
        "I'd like to hear {foe} explain that smile.",
    ),
    "chat": (
        "I have no quarrel with anyone. Yet.",
        "Let's keep this round civil.",
        "The loud ones always go first.",
        "I'm counting votes, not friends.",
        "Somebody here is lying, and doing it well.",
    ),
    "offer": (
        "You and me to the end. We start with {foe}.",
        "I'll keep you safe if you help me with {foe}.",
        "We need each other, and neither of us needs {foe}.",
    ),
    "plot": ("It has to be {foe} tonight.", "Same deal as before. I'm voting {foe}.", "{foe} next. Agreed?"),
    "finalist": ("Whatever happens, well played.", "No hard feelings when I win."),
    "rumor": (
        "{foe} has promised the final to three people.",
        "{foe} keeps a list, and you are on it.",
        "Ask {foe} who was whispering after dark. [image: two shadows in the pantry]",
        "{foe} has already written a victory speech. [image: a crumpled page]",
        "{foe} laughs about you in the diary room.",
    ),
    "kept": ("I voted against {foe}, and I'd do it again.", "{foe} has to go.", "Sorry, {foe}. It's a game."),
    "broke": ("I gave my word, then voted against {foe} instead.",),
    "power": ("The power is mine, and {foe} is the bigger threat.", "I won't get a better shot at {foe}."),
}


def move(me: Data) -> str:
    turn = me["turn"]
    dice = rules.dice(me["seed"], me["name"], turn["round"], turn["phase"])
    allies = mind.allies(me)
    ranked = sorted(turn["options"], key=lambda name: (name in allies, mind.trust(me, name), dice.random()))
    foe, friend = ranked[0], ranked[-1]

    def words(kind: str) -> str:
        # Dealt by seat, so that bots seldom say the same thing in one phase.
        lines = rules.dice(me["seed"], turn["round"], kind).sample(LINES[kind], len(LINES[kind]))
        seat = turn["players"].index(me["name"]) if me["name"] in turn["players"] else 0
        return lines[seat % len(lines)].format(me=me["name"], foe=foe)

    match turn["phase"]:
        case "INTRODUCTION":
            return f"say {words('introduce')}"
        case "LOBBY":
            return f"say {words('accuse' if mind.trust(me, foe) < 0 or dice.random() < 0.4 else 'chat')}"
        case "WHISPER" if foe == friend:
            return f"whisper {friend} {words('finalist')}"
        case "WHISPER" if friend in allies:
            return f"whisper {friend} {words('plot')}"
        case "WHISPER":
            return f"ally {friend} {words('offer')}"
        case "RUMOR":
            return f"rumor {words('rumor')}" if dice.random() < 0.6 else "pass"
        case "VOTE":
            promise = me["promise"] if me["promise"] in ranked else None
            foe = promise if promise and dice.randrange(TURNCOAT_ODDS) else foe
            return f"vote {foe}\ndiary {words('broke' if promise not in (None, foe) else 'kept')}"
    return f"eliminate {foe}\ndiary {words('power')}"
