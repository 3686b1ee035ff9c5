"""A flat state machine as a table: state -> action -> next state."""

from collections.abc import Collection, Mapping

from arc.errors import InvalidTransitionError


class TransitionTable:
    """Says which actions a state allows and where they lead. The caller stores the current state."""

    def __init__(
        self,
        name: str,
        initial: str,
        transitions: Mapping[str, Mapping[str, str]],
        final: Collection[str] = (),
    ) -> None:
        self.name = name
        self.initial = initial
        self.transitions = {state: dict(actions) for state, actions in transitions.items()}
        self.final = frozenset(final)

    @property
    def states(self) -> list[str]:
        """Every state that the table names, in the order of its rows."""
        targets = [target for actions in self.transitions.values() for target in actions.values()]
        return list(dict.fromkeys([self.initial, *self.transitions, *targets, *sorted(self.final)]))

    def actions(self, state: str) -> list[str]:
        return list(self.transitions.get(state, ()))

    def allows(self, state: str, action: str) -> bool:
        return action in self.transitions.get(state, ())

    def next(self, state: str, action: str, subject: str = "") -> str:
        """The state after `action`. `subject`, such as "Task #4", opens the message of a refusal."""
        if not self.allows(state, action):
            raise refusal(subject or f"The {self.name}", state, action, self.actions(state))
        return self.transitions[state][action]


def refusal(subject: str, state: str, action: str, allowed: Collection[str]) -> InvalidTransitionError:
    """The one wording of a refused transition, for tables and charts."""
    choices = f"It allows: {', '.join(allowed)}." if allowed else "It allows nothing more."
    return InvalidTransitionError(
        f"{subject} is in state '{state}', which does not allow '{action}'. {choices}"
    )
