"""Split a large piece of work into units, and write each one's specification."""

from arc.workflows import (
    MachineBuilder,
    Project,
    PromptGenerator,
    all_artifacts_approved,
    all_tasks_complete,
    has_artifact_with_type,
    min_task_count,
)


class BreakdownPrompts(PromptGenerator):
    def analysis(self, project: Project) -> list[str]:
        guidance = (
            "Split the goal into units of work that can each be built, tested and merged alone. Give each a "
            "line on its scope and the units that it depends on. Change no files."
        )
        issues = self.components.optional(self.components.open_issues)
        return self.briefing("analysis", project, guidance, issues)

    def splitting(self, project: Project) -> list[str]:
        guidance = "Add one task for each unit of the approved outline, after the units that it depends on."
        return self.briefing("splitting", project, guidance)

    def specifying(self, project: Project) -> list[str]:
        folder = "docs/work/$name/" if project.workspace else "reports/$name/"
        guidance = (
            f"Don't build the unit named below. Write its specification to a new numbered file in {folder}: "
            "its scope, what it depends on, and how to tell that it is done. It must be usable as an issue."
        )
        return self.briefing("specifying", project, guidance)


def has_outline(project: Project) -> object:
    return has_artifact_with_type(project.artifacts, "outline")


def outline_approved(project: Project) -> object:
    return all_artifacts_approved(project.artifacts)


def has_units(project: Project) -> object:
    return min_task_count(project.tasks, 1)


def units_specified(project: Project) -> object:
    return all_tasks_complete(project.tasks)


workflow = (
    MachineBuilder(
        "breakdown", "analysis", BreakdownPrompts, description="From a large goal to specified units"
    )
    .configure_state("analysis", "Outline the units of work", produces="outline")
    .configure_state("approval", "The owner reads the outline", owner=True)
    .configure_state("splitting", "List the units", adds_tasks=True)
    .configure_state("specifying", "Specify the units", each_task=True)
    .configure_state("done", final=True)
    .add_transition("analysis", "approval", "OUTLINE_READY", has_outline)
    .add_transition("approval", "splitting", "APPROVE", outline_approved)
    .add_unconditional_transition("approval", "analysis", "REJECT")
    .add_transition("splitting", "specifying", "UNITS_READY", has_units)
    .add_transition("specifying", "done", "SPECIFIED", units_specified)
    .build()
)
