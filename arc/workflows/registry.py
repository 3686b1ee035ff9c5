"""The types: Arc's own in types/, and the user's, one file each in the home's workflows/."""

import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from arc.actors.programs import importing
from arc.app import App
from arc.errors import NotFoundError, UsageError, suggestion
from arc.home import Home
from arc.text import read_text
from arc.workflows.machine import Machine

BUILT_IN = ("standard", "exploration", "design", "breakdown")
_MAX_FILE_BYTES = 1_000_000


def names(home: Home) -> list[str]:
    files = sorted((home.root / "workflows").glob("[!_.]*.py"))
    return list(dict.fromkeys([*BUILT_IN, *(file.stem for file in files)]))


def load(app: App, name: str) -> Machine:
    if name in BUILT_IN:
        machine: Machine = import_module(f"arc.workflows.types.{name}").workflow
        return machine
    if name not in (known := names(app.home)):
        hint = suggestion(name, known) or f" The types are: {', '.join(known)}."
        raise NotFoundError(
            f"There is no workflow type {name[:100]!r} (workflows/NAME.py in the home).{hint}"
        )
    with importing(app, f"workflows/{name}.py"):
        return load_file(app.home.root / "workflows" / f"{name}.py")


def load_file(path: str | os.PathLike[str]) -> Machine:
    """Run the file afresh, as a module with no siblings: those might be the model's."""
    file = Path(path)
    if file.stem in BUILT_IN:
        raise UsageError(f"'{file.stem}' is one of Arc's own types; give the file another name.")
    module = sys.modules[f"arc_workflow_{file.stem}"] = ModuleType(f"arc_workflow_{file.stem}")
    module.__file__ = str(file)
    exec(compile(read_text(file, _MAX_FILE_BYTES), file, "exec"), vars(module))
    machine = getattr(module, "workflow", None)
    if not isinstance(machine, Machine):
        raise UsageError("it must set `workflow = MachineBuilder(...)....build()`.")
    if machine.name != file.stem:
        raise UsageError(f"its type is named '{machine.name}'; name the type and the file alike.")
    return machine
