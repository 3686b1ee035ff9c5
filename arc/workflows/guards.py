"""The common guards. Each gives True, or a `Missing` that is false and says what is lacking."""

from collections.abc import Iterable, Sequence

from arc.charts import Missing
from arc.text import one_line
from arc.workflows.project import Artifact, ProjectTask

Verdict = bool | Missing


def _listed(names: Iterable[str]) -> str:
    return one_line(", ".join(f"'{name}'" for name in names), 500)


def all_tasks_complete(tasks: Sequence[ProjectTask]) -> Verdict:
    """Not true of no tasks at all."""
    if not tasks:
        return Missing("there are no tasks")
    left = [task.title for task in tasks if task.status != "completed"]
    return not left or Missing(f"these tasks are not complete: {_listed(left)}")


def all_artifacts_approved(artifacts: Sequence[Artifact]) -> Verdict:
    """Not true of no artifacts at all."""
    if not artifacts:
        return Missing("there is no artifact to approve")
    left = [artifact.name for artifact in artifacts if not artifact.approved]
    return not left or Missing(f"the owner has not approved {_listed(left)}")


def min_task_count(tasks: Sequence[ProjectTask], minimum: int) -> Verdict:
    return len(tasks) >= minimum or Missing(f"it needs {minimum} or more tasks, and has {len(tasks)}")


def has_artifact_with_type(artifacts: Sequence[Artifact], type: str) -> Verdict:
    return any(each.type == type for each in artifacts) or Missing(f"there is no artifact of type '{type}'")


def any_task_in_progress(tasks: Sequence[ProjectTask]) -> Verdict:
    return any(task.status == "in_progress" for task in tasks) or Missing("no task is in progress")
