"""The commands of Influence."""

import json
from collections.abc import Callable
from typing import Any

import click

from arc import Context, DeniedError, UsageError, keys

from . import events, games, rules, terminal

seed_option = click.option("--seed", type=int, help="The same seed gives the same game. Default: 1.")
timeout_option = click.option("--timeout", metavar="DURATION", help="How long a phase waits. Default: 1h.")
json_option: Callable[..., Any] = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def proper(name: str) -> str:
    return name[:1].upper() + name[1:]


def terms(seed: int | None, timeout: str | None) -> games.Terms:
    return games.Terms(1 if seed is None else seed, keys.read_duration(timeout or "1h"))


def line_up(players: int, models: int, person: str | None) -> dict[str, str]:
    """Seats by name: models first, then bots, and the person last."""
    people = {person: "person"} if person else {}
    if person and (problem := rules.wrong_with_name(person)):
        raise UsageError(f"--person: {problem}.")
    if models + len(people) > players:
        raise UsageError(f"There are only {players} seats; raise --players or lower --models.")
    names = [name for name in rules.NAMES if name.lower() != (person or "").lower()][: players - len(people)]
    return {name: "model" if index < models else "bot" for index, name in enumerate(names)} | people


@click.group()
@click.pass_obj
def cli(ctx: Context) -> None:
    """A social game of trust and betrayal, for bots, models and people."""
    if ctx.task and ctx.task.untrusted:
        raise DeniedError("A player can't run or look into games. Close your task with your orders.")


@cli.command()
@click.option("--players", type=click.IntRange(rules.MIN_PLAYERS, rules.MAX_PLAYERS), help="Default: 6.")
@seed_option
@click.option("--models", type=click.IntRange(0), help="How many of the players are models. Default: 0.")
@click.option("--person", metavar="NAME", help="Take a seat yourself, under this name.")
@timeout_option
@click.option("--game", "name", metavar="GAME", help="Start or resume this game, as it was set up.")
@click.option("--wait", is_flag=True, help="Stay while ticks or `arc serve` run the other players' turns.")
@json_option
@click.pass_obj
def play(
    ctx: Context,
    players: int | None,
    seed: int | None,
    models: int | None,
    person: str | None,
    timeout: str | None,
    name: str | None,
    wait: bool,
    as_json: bool,
) -> None:
    """Play a game to its winner, or go on with an unfinished one.

    \b
    Example:
      arc skills run --name influence -- play --players 6 --seed 1
    """
    person = proper(person) if person else None
    if name is None:
        game = games.resume_or_create(ctx, terms(seed, timeout), line_up(players or 6, models or 0, person))
    elif any(option is not None for option in (players, seed, models, timeout)):
        raise UsageError("A game keeps its players, seed and timeout; leave them out, or leave out --game.")
    else:
        game = games.find(ctx, name)
    viewer = game.viewer(person)
    terminal.follow(game, viewer, wait=wait, quiet=as_json)
    if as_json:
        click.echo(json.dumps(game.report(viewer), indent=2))


@cli.command()
@click.argument("name", metavar="GAME")
@seed_option
@timeout_option
@click.pass_obj
def new(ctx: Context, name: str, seed: int | None, timeout: str | None) -> None:
    """Open a game that players can join.

    \b
    Example:
      arc skills run --name influence -- new friday --seed 7
    """
    game = games.create(ctx, name, terms(seed, timeout), seats={})
    click.echo(f"Opened {game.name}. Add players with `join`, then `play --game {game.name}`.")


@cli.command()
@click.argument("name", metavar="GAME")
@click.argument("player", metavar="NAME")
@click.option(
    "--kind", type=click.Choice(events.KINDS, case_sensitive=False), default="bot", show_default=True
)
@click.pass_obj
def join(ctx: Context, name: str, player: str, kind: str) -> None:
    """Seat a player in a game that has not started.

    \b
    Example:
      arc skills run --name influence -- join friday Sam --kind person
    """
    games.find(ctx, name).send({"type": "PLAYER_JOINED", "name": proper(player), "kind": kind})
    click.echo(f"{proper(player)} has joined {name}.")


@cli.command()
@click.argument("name", metavar="GAME")
@click.argument("player", metavar="NAME")
@click.pass_obj
def leave(ctx: Context, name: str, player: str) -> None:
    """Take a player out of a game.

    \b
    Example:
      arc skills run --name influence -- leave friday Sam
    """
    games.find(ctx, name).send({"type": "PLAYER_LEFT", "player": proper(player)})
    click.echo(f"{proper(player)} has left {name}.")


@cli.command()
@click.argument("name", metavar="GAME")
@click.option("--as", "player", metavar="NAME", help="Show only what this player may know.")
@json_option
@click.pass_obj
def show(ctx: Context, name: str, player: str | None, as_json: bool) -> None:
    """Print a game's transcript so far.

    \b
    Example:
      arc skills run --name influence -- show friday --as Sam
    """
    game = games.find(ctx, name)
    report = game.report(game.viewer(proper(player) if player else None))
    click.echo(json.dumps(report, indent=2) if as_json else "\n".join(report["transcript"]))


@cli.command("list")
@json_option
@click.pass_obj
def list_games(ctx: Context, as_json: bool) -> None:
    """List the games.

    \b
    Example:
      arc skills run --name influence -- list
    """
    rows = [game.summary() for game in games.every(ctx)]
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    for row in rows:
        state = f"won by {row['winner']}" if row["winner"] else f"{row['status']}, in {row['phase']}"
        click.echo(f"{row['game']}: {state}")
    if not rows:
        click.echo("No games yet; `play` starts one.")


@cli.command()
@click.argument("name", metavar="GAME")
@click.pass_obj
def stop(ctx: Context, name: str) -> None:
    """End a game with no winner, and cancel its tasks.

    \b
    Example:
      arc skills run --name influence -- stop friday
    """
    games.find(ctx, name).stop()
    click.echo(f"Stopped {name}.")
