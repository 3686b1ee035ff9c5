"""The SDK for workflow types: days of work as states, each state one task with a generated prompt."""

from arc.charts import Missing
from arc.workflows.builder import MachineBuilder
from arc.workflows.guards import (
    all_artifacts_approved,
    all_tasks_complete,
    any_task_in_progress,
    has_artifact_with_type,
    min_task_count,
)
from arc.workflows.machine import Machine
from arc.workflows.project import Artifact, Project, ProjectTask
from arc.workflows.prompts import PromptComponents, PromptError, PromptGenerator

__all__ = [
    "Artifact",
    "Machine",
    "MachineBuilder",
    "Missing",
    "Project",
    "ProjectTask",
    "PromptComponents",
    "PromptError",
    "PromptGenerator",
    "all_artifacts_approved",
    "all_tasks_complete",
    "any_task_in_progress",
    "has_artifact_with_type",
    "min_task_count",
]
