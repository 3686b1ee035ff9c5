"""A model's turn as a task. It is made from that player's context, so it holds nothing they may not know."""

from arc import text

from . import mind, orders, rules
from .events import Data


def task(me: Data, event: Data) -> Data:
    """Untrusted, because it quotes other players. The rules reach the model through SKILL.md."""
    turn = me["turn"]
    paragraphs = [
        f"You are {me['name']}. Still in: {rules.listed(turn['players'])}.",
        mind.summary(me),
        "What you have heard, oldest first:\n"
        + text.fence("\n".join(me["heard"]) or "Nothing yet.", "heard"),
        f"Your move: {orders.explain(turn)}",
    ]
    return {
        "subject": f"Influence: {me['name']}'s turn in {turn['phase']}, round {turn['round']}",
        "description": "\n\n".join(paragraphs),
        "skills": ["influence"],
        "untrusted": True,
        "priority": 7,
    }
