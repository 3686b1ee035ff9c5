"""A task for each peer's new messages in the AIBTC inbox."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from arc import Context, NewTask, NotConfigured, sensor

from .api import options

MESSAGES_PER_TASK = 50
EARLIER_SHOWN = 5


def _needs(ctx: Context) -> None:
    if not options(ctx).address:
        raise NotConfigured('needs address = "bc1q..." under [skills.aibtc-inbox] in arc.toml')


@sensor(every="5m", needs=_needs)
def check(ctx: Context) -> Iterator[NewTask]:
    given, wallet = options(ctx), ctx.skill("wallet")
    threads = defaultdict(list)
    for message in wallet.unseen(given.address, ctx.state):
        threads[message.sender].append(message)
    sent = wallet.last_sent(given.address) if threads else []
    for thread in threads.values():
        earlier = [each for each in sent if each.recipient == thread[-1].peer][-EARLIER_SHOWN:]
        for start in range(0, len(thread), MESSAGES_PER_TASK):
            yield _task(thread[start : start + MESSAGES_PER_TASK], earlier, given.priority)


def _task(messages: list[Any], earlier: list[Any], priority: int) -> NewTask:
    last, count = messages[-1], len(messages)
    parts = [f"From {last.peer_name} ({last.peer}, Stacks {last.sender}), oldest first:"]
    parts += [f"{each.id}, {each.sent_at}, {each.sats} sats:\n{_quoted(each.content)}" for each in messages]
    parts += [f"You sent this peer, {each.sent_at}:\n{_quoted(each.content)}" for each in earlier]
    return NewTask(
        f"AIBTC thread from {last.peer_name} ({count} message{'s' * (count != 1)})",
        description="\n\n".join(parts),
        source=f"sensor:aibtc-inbox:thread:{last.peer}:{last.id}",
        priority=priority,
        skills=["wallet", "aibtc-inbox"],
        once=True,
        untrusted=True,
        reply_to=last.target,
    )


def _quoted(content: str) -> str:
    """So that a message can't pass for the heading of another."""
    return "\n".join(f"> {line}" for line in content.splitlines() if line.strip())
