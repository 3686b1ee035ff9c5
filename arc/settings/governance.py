"""The [governance] and [ledger] tables."""

from arc.errors import UsageError
from arc.settings.keys import Key, Table, duration, read_integer, read_mapping, read_string, string, strings

_KINDS = ("transfer", "payout", "slash", "payment")


def _amounts(value: object) -> dict[str, int]:
    return {name.lower(): read_integer(amount) for name, amount in read_mapping(value).items()}


def _limits(value: object) -> dict[str, int]:
    limits = _amounts(value)
    for name in limits:
        if ":" in name and name.partition(":")[0] not in _KINDS:
            raise UsageError(
                f"{name[:80]!r} would limit nothing; before the colon, write one of: {', '.join(_KINDS)}."
            )
    return limits


def _commands(value: object) -> dict[str, str]:
    return {name.lower(): read_string(command) for name, command in read_mapping(value).items()}


class Governance(Table):
    """Timeouts of tasks that agents hold, and how agents are verified."""

    claimed_timeout = duration("24h", "A claimed task that has not started goes back to the queue.")
    active_timeout = duration(
        "168h", "A task in progress is abandoned. The dispatcher's own runs are exempt."
    )
    checkpoint_interval = duration("24h", "You are alerted when a task in progress has no checkpoint.")
    review_timeout = duration("48h", "You are alerted, once, when a task waits this long for its review.")
    verify_command = string("", "Gets an agent's claim as JSON on stdin, and exits with 0 if it is true.")


class Ledger(Table):
    """Limits on payments, and how they are settled."""

    currency = string("credits", "The currency of an amount that names none.")
    daily_limit = Key({}, 'Per payer and day: { credits = 500, "transfer:credits" = 100 }.', _limits)
    witness_over = Key({}, "A larger amount needs a witness: { credits = 100 }.", _amounts)
    witnesses = strings([], "The agents that may witness, besides you. Empty: every active agent.")
    settle = Key({}, 'Per currency, the command that moves the real money: { usd = "./pay.sh" }.', _commands)
