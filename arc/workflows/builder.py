"""The fluent way to define a workflow type."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from arc.charts import ChartError, Snapshot, validate
from arc.workflows.definition import APPROVE, Guard, State, Transition
from arc.workflows.machine import Machine
from arc.workflows.prompts import PromptGenerator


class MachineBuilder:
    def __init__(
        self,
        name: str,
        initial: str,
        prompts: type[PromptGenerator],
        *,
        description: str = "",
        version: int = 1,
        migrate: Callable[[Snapshot], Snapshot] | None = None,
    ) -> None:
        self._name, self._prompts, self._description = name, prompts, description
        self._version, self._migrate = version, migrate
        self._states = {str(initial): State(str(initial))}
        self._transitions: list[Transition] = []

    @classmethod
    def like(
        cls, machine: Machine, name: str, prompts: type[PromptGenerator] | None = None, **options: Any
    ) -> Self:
        """Begin with another type's states, transitions and, unless given, its prompts."""
        inherited: dict[str, Any] = {
            "description": machine.description,
            "version": machine.version,
            "migrate": machine.migrate,
        }
        builder = cls(name, machine.initial, prompts or machine.prompts, **inherited | options)
        builder._states, builder._transitions = dict(machine.states), list(machine.transitions)
        return builder

    def add_transition(self, source: str, target: str, event: str, guard: Guard | None) -> Self:
        """`guard` gets the `Project`. Of several transitions for one event, the first that holds is taken."""
        for name in map(str, (source, target)):
            self._states.setdefault(name, State(name))
        self._transitions.append(Transition(str(source), str(target), str(event), guard))
        return self

    def add_unconditional_transition(self, source: str, target: str, event: str) -> Self:
        return self.add_transition(source, target, event, None)

    def configure_state(
        self,
        state: str,
        description: str = "",
        *,
        owner: bool = False,
        final: bool = False,
        produces: str | None = None,
        adds_tasks: bool = False,
        each_task: bool = False,
        decides: bool = False,
        skills: Sequence[str] = (),
        model: str | None = None,
    ) -> Self:
        """docs/workflows.md explains each option."""
        names = (skills,) if isinstance(skills, str) else tuple(skills)
        self._states[str(state)] = State(
            str(state), description, owner, final, produces, adds_tasks, each_task, decides, names, model
        )
        return self

    def build(self) -> Machine:
        """Raises a ChartError that lists all that is wrong."""
        machine = Machine(
            self._name,
            self._description,
            self._states,
            self._transitions,
            self._prompts,
            self._version,
            self._migrate,
        )
        problems = list(self._bad_parts()) or [*validate(machine.diagram), *self._bad_wiring(machine)]
        if problems:
            raise ChartError(f"The workflow type '{self._name}' is not complete:\n- " + "\n- ".join(problems))
        return machine

    def _bad_parts(self) -> Iterator[str]:
        for name in dict.fromkeys([*self._states, *(each.event for each in self._transitions)]):
            if not re.fullmatch(r"[A-Za-z]\w{0,79}", name):
                yield f"{name!r} can't be a state or an event; use letters, digits and '_'."
        for each in self._transitions:
            if not (each.guard is None or callable(each.guard)):
                yield f"The guard of {each.event} is not a function; write `lambda project: ...`."
            if self._states[each.source].final:
                yield f"The final state '{each.source}' has a transition; remove one or the other."
        if not (isinstance(self._prompts, type) and issubclass(self._prompts, PromptGenerator)):
            yield "The third argument must be a subclass of PromptGenerator."

    def _bad_wiring(self, machine: Machine) -> Iterator[str]:
        can_end = {name for name, state in self._states.items() if state.final}
        if not can_end:
            yield "No state is final; mark one with configure_state(NAME, final=True)."
        while more := {each.source for each in self._transitions if each.target in can_end} - can_end:
            can_end |= more
        by_methods = self._prompts.generate_prompt is PromptGenerator.generate_prompt
        for name, state in self._states.items():
            if can_end and name not in can_end and machine.events(name):
                yield f"No final state can be reached from '{name}'."
            if (
                state.has_task
                and by_methods
                and (not hasattr(self._prompts, name) or hasattr(PromptGenerator, name))
            ):
                yield f"State '{name}' has no prompt; give {self._prompts.__name__} a method of that name."
            if not state.owner and APPROVE in machine.events(name):
                yield f"Only the owner sends {APPROVE}, so '{name}' needs configure_state(owner=True)."
