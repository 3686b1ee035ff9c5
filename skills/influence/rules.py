"""The rules of Influence, as plain data and functions."""

import random
import re
from collections import Counter
from typing import NamedTuple

MIN_PLAYERS, MAX_PLAYERS = 3, 12
NAMES = ("Ada", "Bruno", "Cleo", "Dev", "Elsa", "Finn", "Gita", "Hugo", "Iris", "Jonas", "Kira", "Leo")
MAX_TEXT = 280
MAX_TRUST = 5

# Each phase of play, with the diary room that follows it.
DIARY_ROOMS = {
    "INTRODUCTION": "INTRO_DR",
    "LOBBY": "LOBBY_DR",
    "WHISPER": "WHISPER_DR",
    "RUMOR": "RUMOR_DR",
    "VOTE": "VOTE_DR",
    "POWER": "POWER_DR",
    "REVEAL": "REVEAL_DR",
}
PHASES = ("INIT", *(phase for pair in DIARY_ROOMS.items() for phase in pair))


class Opening(NamedTuple):
    """The room that a phase opens, and on what terms."""

    room: str
    mode: str
    cap: int
    media: bool = False


OPENINGS = {
    "INTRODUCTION": Opening("lobby", "public", cap=1),
    "LOBBY": Opening("lobby", "public", cap=2),
    "WHISPER": Opening("whispers", "direct", cap=2),
    "RUMOR": Opening("rumors", "anonymous", cap=1, media=True),
}
ROOMS = tuple(dict.fromkeys(opening.room for opening in OPENINGS.values()))


def wrong_with_name(name: str) -> str | None:
    if not re.fullmatch(r"[^\W_]{2,20}", name):
        return "a name is 2 to 20 letters or digits"
    return "that name is taken by the game" if name.lower() in ("house", "rumor") else None


def dice(seed: int, *occasion: object) -> random.Random:
    """Chance that depends on the seed and the occasion alone, so that a resumed game rolls the same."""
    return random.Random(":".join(map(str, (seed, *occasion))))


def voters(players: list[str], jury: list[str]) -> list[str]:
    """The eliminated come back to choose between the last two."""
    return players + jury if len(players) == 2 else players


def standings(ballots: dict[str, str], players: list[str], lot: random.Random) -> tuple[str, list[str]]:
    """Who holds the power (fewest votes against), and who is at risk (most first). Ties go by lot."""
    against = Counter(ballots.values())
    *others, holder = sorted(players, key=lambda name: (-against[name], lot.random()))
    return holder, others[:2]


def needs_lot(ballots: dict[str, str], players: list[str]) -> bool:
    """Whether the votes leave open who holds the power, or who is at risk."""
    votes = sorted((list(ballots.values()).count(name) for name in players), reverse=True)
    return votes[-1] == votes[-2] or (len(votes) > 2 and votes[1] == votes[2])


def listed(names: list[str], word: str = "and") -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)
