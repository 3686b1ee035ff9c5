"""Games in the store: the one file that talks to `arc.actors`."""

from itertools import count
from typing import NamedTuple

from arc import ArcError, Context, UsageError
from arc.actors import Actor, Actors

from . import rules, transcript
from .events import Data
from .phase import phase


class Terms(NamedTuple):
    seed: int
    timeout: float


class Game:
    """A tree of actors, with `root` as it was when we last looked."""

    def __init__(self, actors: Actors, root: Actor) -> None:
        self.actors, self.root, self.name = actors, root, root.path

    def send(self, event: Data) -> None:
        self.root = self.actors.send(self.name, event)

    def advance(self) -> None:
        """Start the game if need be, and play it as far as it goes without waiting."""
        try:
            if self.root.states == ["INIT.gathering"] and self.root.status == "active":
                self.send({"type": "START_GAME"})
        except ArcError:
            # Another process may have started it first.
            if not self.actors.run(self.name).context["started"]:
                raise
        self.root = self.actors.run(self.name)

    def stop(self) -> None:
        self.actors.stop(self.name)

    def person(self, name: str) -> Actor | None:
        """The seat of that name, if a person is playing it."""
        seat = self.actors.get(f"{self.name}/player-{name}")
        return seat if seat and seat.status == "active" and seat.context["kind"] == "person" else None

    def viewer(self, name: str | None) -> str:
        """Whose view to show. A game that people are playing keeps its secrets until it is over."""
        seats = self.root.context["seats"]
        if name:
            if name not in seats:
                raise UsageError(f"{name} has no seat in {self.name}; there are {rules.listed(list(seats))}.")
            return name
        people = [name for name, kind in seats.items() if kind == "person"]
        if not people or self.root.status != "active":
            return transcript.AUDIENCE
        return people[0] if len(people) == 1 else transcript.PUBLIC

    def summary(self) -> Data:
        context = self.root.context
        return {
            "game": self.name,
            "status": self.root.status,
            "winner": self.root.output["winner"] if self.root.status == "done" else None,
            "rounds": context["round"],
            "phase": context["phase"],
            "seed": context["seed"],
            "players": context["seats"],
        }

    def report(self, viewer: str) -> Data:
        emitted = [each.event for each in self.actors.emitted(self.name)]
        report = self.summary()
        if report["winner"]:
            # The name is all that tells two plays of one seed apart.
            del report["game"]
        lines = list(transcript.lines(emitted, viewer))[1:]
        return {**report, "phases": transcript.phases(emitted), "transcript": lines}


def create(ctx: Context, name: str, terms: Terms, seats: dict[str, str]) -> Game:
    actors = Actors(ctx)
    if actors.get(name):
        raise ArcError(f"There is a game called {name} already; choose another name.")
    return Game(actors, actors.start(phase, name, {"game": name, "founders": seats, **terms._asdict()}))


def find(ctx: Context, name: str) -> Game:
    actors = Actors(ctx)
    root = actors.get(name)
    if root is None or root.parent_id is not None:
        raise ArcError(f"There is no game called {name}; `list` shows those there are.")
    return Game(actors, root)


def every(ctx: Context) -> list[Game]:
    actors = Actors(ctx)
    return [Game(actors, root) for root in actors.list()]


def resume_or_create(ctx: Context, terms: Terms, seats: dict[str, str]) -> Game:
    """The name says who plays and with what seed, so that the same command finds the same game."""
    actors, models = Actors(ctx), list(seats.values()).count("model")
    parts = ["influence", f"{len(seats)}p", f"seed{terms.seed}", *([f"{models}m"] if models else [])]
    base = "-".join(parts + [name for name, kind in seats.items() if kind == "person"])
    name, numbers = base, count(2)
    while root := actors.get(name):
        if root.status == "active":
            return Game(actors, root)
        name = f"{base}.{next(numbers)}"
    try:
        return create(ctx, name, terms, seats)
    except ArcError:
        # The same command in another process may have made it first.
        if root := actors.get(name):
            return Game(actors, root)
        raise
