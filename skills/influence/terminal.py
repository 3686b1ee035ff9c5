"""A game at the terminal. Prompts and notices go to stderr, so that stdout is the game alone."""

import sys
import time

import click

from arc import ArcError, UsageError

from . import mind, orders
from .events import Data
from .games import Game

POLL_SECONDS = 1
# What a line that starts with no order's name is taken for.
PLAIN = {"INTRODUCTION": "say", "LOBBY": "say", "RUMOR": "rumor", "VOTE": "vote", "POWER": "eliminate"}


def prompt(text: str) -> str:
    """Raises EOFError at the end of the input."""
    click.echo(text, nl=False, err=True)
    line = sys.stdin.buffer.readline()
    if not line or not sys.stdin.isatty():
        click.echo(err=True)
    if not line:
        raise EOFError
    return line.decode(sys.stdin.encoding, "replace").strip()


def ask_ready() -> Data:
    prompt("\nPress Enter when you are ready. ")
    return {"type": "READY"}


def ask_orders(me: Data) -> Data:
    turn, moves = me["turn"], 0
    given: list[str] = []
    click.echo(f"\nYour turn in {turn['phase']}. {mind.summary(me)}", err=True)
    click.echo(f"Write {orders.explain(turn)} An empty line ends your turn; `?` shows more.", err=True)
    while moves < orders.cap(turn) and len(given) < orders.MAX_ORDERS and (line := prompt(f"{me['name']}> ")):
        if line == "?":
            click.echo("Also: " + ", ".join(orders.FORMS[verb] for verb in orders.AT_ANY_TURN), err=True)
            continue
        if orders.split(line)[0] not in orders.FORMS and turn["phase"] in PLAIN:
            line = f"{PLAIN[turn['phase']]} {line}"
        try:
            verb = orders.read(line, turn).verb
        except UsageError as error:
            click.echo(str(error), err=True)
            continue
        given.append(line)
        if verb in ("pass", "leave"):
            break
        moves += verb in orders.MOVES[turn["phase"]]
    text = "\n".join(given) or "pass"
    return {"type": "ORDERS", "phase": turn["phase"], "round": turn["round"], "text": text}


def take_turn(game: Game, name: str) -> bool:
    """Ask the person for what the game wants of them; False if it wants nothing."""
    seat = game.person(name)
    if seat is None or seat.states == ["listening"]:
        return False
    event = ask_ready() if seat.states == ["pausing"] else ask_orders(seat.context)
    try:
        game.actors.send(seat.path, event)
    except ArcError as error:
        # A timeout may have overtaken the person; any other fault shows again as the game goes on.
        click.echo(f"That came too late. {error}", err=True)
    return True


def follow(game: Game, viewer: str, *, wait: bool, quiet: bool) -> None:
    """Show the game as it goes, until it ends or has to wait for somebody who isn't here."""
    seated, shown = game.person(viewer) is not None, 0
    while True:
        game.advance()
        lines = game.report(viewer)["transcript"]
        if lines[shown:] and (seated or not quiet):
            click.echo("\n".join(lines[shown:]), err=quiet)
        shown = len(lines)
        if game.root.status == "done":
            return
        if game.root.status != "active":
            raise ArcError(f"{game.name} has no winner: it is {game.root.status}. `play` starts a new game.")
        try:
            if take_turn(game, viewer):
                continue
        except EOFError:
            break
        if not wait:
            break
        time.sleep(POLL_SECONDS)
    again = f"play --game {game.name}" + (f" --person {viewer}" if seated else "")
    click.echo(f"\nThe game is waiting in {game.root.context['phase']}, and goes on by ticks.", err=True)
    click.echo(f"Come back with: arc skills run --name influence -- {again} --wait", err=True)
