"""`arc agents`."""

from collections.abc import Callable
from typing import Any

import click

from arc.app import App
from arc.caller import AGENT_VARIABLE
from arc.cli import output
from arc.cli.common import DefaultGroup, as_agent, json_option, with_app
from arc.cli.output import report, say_json
from arc.errors import UsageError
from arc.governance import agents
from arc.store import agents as roster
from arc.store.agents import Agent

_NEXT = {
    "anonymous": "identify {}",
    "identified": "verify {}",
    "verified": "assign-squad {} SQUAD",
    "squad_assigned": "activate {}",
}
_reason = click.option("--reason", default="", help="Goes into the journal.")


def _named(function: Callable[..., Any]) -> Callable[..., Any]:
    return click.argument("agent", metavar="NAME")(json_option(as_agent(with_app(function))))


def _profile(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--hosted/--no-hosted", default=None, help="Whether the dispatcher runs its tasks."),
        click.option("--model", metavar="NAME", help="Its model; implies --hosted."),
        click.option("--skills", metavar="A,B", help="Skills for all its tasks; implies --hosted."),
        click.option("--soul", metavar="FILE", help="Its SOUL, a file in the home; implies --hosted."),
        click.option("--role", metavar="NAME", help="It gets the grants issued to role:NAME."),
    ):
        function = option(function)
    return function


def _done(as_json: bool, agent: Agent, note: str = "", **more: str) -> None:
    step = f"Next: arc agents {_NEXT[agent.state].format(agent.name)}" if agent.state in _NEXT else ""
    lines = [f"Agent {agent.name} is {agent.state}", note, step]
    report(as_json, {**agent.to_json(), **more}, "\n".join(filter(None, lines)))


def _token_note(token: str) -> str:
    return f"Its token, shown only now: {AGENT_VARIABLE}={token}"


@click.group("agents", cls=DefaultGroup, default="list")
def command() -> None:
    """Onboard people and agents who take tasks. You and the dispatcher need no entry.

    \b
    Example:
      arc agents add scout
    """


@command.command()
@_profile
@click.option(
    "--squad", metavar="NAME", help="Vouch for it, and take it all the way to active in this squad."
)
@_named
def add(app: App, agent: str, squad: str | None, as_json: bool, **profile: Any) -> None:
    """Add an agent, and print its token.

    \b
    Example:
      arc agents add scout --squad research
    """
    with app.db.transaction():
        added, token = agents.add(app, agent, **profile)
        if squad is not None:
            added = agents.vouch_for(app, agent, squad)
    _done(as_json, added, _token_note(token), token=token)


@command.command()
@_profile
@click.option("--squad", metavar="NAME", help="Move it to this squad.")
@_named
def update(app: App, agent: str, as_json: bool, **profile: Any) -> None:
    """Change an agent's role, squad, SOUL, skills or model. An empty value removes one.

    \b
    Example:
      arc agents update scout --role builder
    """
    _done(as_json, agents.update(app, agent, **profile))


@command.command()
@_named
def token(app: App, agent: str, as_json: bool) -> None:
    """Replace an agent's token.

    \b
    Example:
      arc agents token scout
    """
    new = agents.renew_token(app, agent)
    _done(as_json, agents.get(app, agent), _token_note(new), token=new)


@command.command()
@click.option("--claim", default="", metavar="TEXT", help="Who it says it is.")
@click.option("--public-key", default="", metavar="KEY", help="Ed25519: PEM, OpenSSH, hex or base64.")
@_named
def identify(app: App, agent: str, claim: str, public_key: str, as_json: bool) -> None:
    """Record who an agent claims to be. With a key, print a challenge for it to sign.

    \b
    Example:
      arc agents identify scout --claim "The research team's bot"
    """
    found = agents.identify(app, agent, claim, public_key)
    _done(as_json, found, f"Sign this text, for --signature: {found.challenge}" if found.challenge else "")


@command.command()
@click.option("--signature", default="", help="The signed challenge, in hex or base64.")
@_reason
@_named
def verify(app: App, agent: str, signature: str, reason: str, as_json: bool) -> None:
    """Verify the claim by a signature, by governance.verify_command, or on your word.

    \b
    Example:
      arc agents verify scout
    """
    _done(as_json, agents.verify(app, agent, signature, reason))


@command.command("assign-squad")
@click.argument("words", metavar="NAME SQUAD", nargs=-1, required=True)
@click.option("--squad", help="Instead of the bare SQUAD.")
@_reason
@json_option
@as_agent
@with_app
def assign_squad(app: App, words: tuple[str, ...], squad: str | None, reason: str, as_json: bool) -> None:
    """Put a verified agent in a squad. A squad exists as soon as it has a member.

    \b
    Example:
      arc agents assign-squad scout research
    """
    given = [*words, *([squad] if squad else [])]
    if len(given) != 2:
        raise UsageError("Name one agent and one squad: arc agents assign-squad NAME SQUAD.")
    _done(as_json, agents.assign_squad(app, given[0], given[1], reason))


def _decision(action: str, summary: str) -> None:
    @command.command(action, help=f"{summary}\n\n\b\nExample:\n  arc agents {action} scout")
    @_reason
    @_named
    def decide(app: App, agent: str, reason: str, as_json: bool) -> None:
        _done(as_json, agents.decide(app, agent, action, reason))


_decision("reject", "Refuse an agent's claim; it is anonymous again.")
_decision("activate", "Give an agent in a squad its full rights.")
_decision("suspend", "Make an agent read-only, and release the tasks that it has not started.")
_decision("reactivate", "End a suspension.")
_decision("terminate", "Remove an agent for good, with its grants and its hold on tasks.")


@command.command()
@_named
def show(app: App, agent: str, as_json: bool) -> None:
    """Show one agent.

    \b
    Example:
      arc agents show scout
    """
    found = agents.get(app, agent)
    facts = {**found.to_json(), "skills": ", ".join(found.skills), "name": None, "state": None}
    _done(as_json, found, "\n".join(f"  {name + ':':<13}{value}" for name, value in facts.items() if value))


@command.command("list")
@json_option
@as_agent
@with_app
def list_agents(app: App, as_json: bool) -> None:
    """List the agents.

    \b
    Example:
      arc agents list --json
    """
    found = roster.every(app.db)
    if as_json:
        say_json([each.to_json() for each in found])
        return
    rows = [
        (each.name, each.state, each.squad, each.role, "hosted" if each.hosted else "outside")
        for each in found
    ]
    output.table(
        ("AGENT", "STATE", "SQUAD", "ROLE", "KIND"), rows, "No agents; `arc agents add NAME` adds one."
    )
