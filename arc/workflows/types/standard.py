"""Plan, approve, break into tasks, execute, review with a way back, finish."""

from arc.workflows import (
    MachineBuilder,
    Project,
    PromptGenerator,
    all_artifacts_approved,
    all_tasks_complete,
    has_artifact_with_type,
    min_task_count,
)


class StandardPrompts(PromptGenerator):
    def planning(self, project: Project) -> list[str]:
        guidance = (
            "Read what you need of the workspace, and write a plan for the goal: the approach, the files that "
            "will change, how the result will be checked, and any risk. The owner reads it and approves it. "
            "Change no files yet."
        )
        issues = self.components.optional(self.components.open_issues)
        return self.briefing("planning", project, guidance, self.components.recent_commits(), issues)

    def breakdown(self, project: Project) -> list[str]:
        guidance = (
            "Break the approved plan into as few tasks as will do, each small enough for one run and clear to "
            "someone who has read only the plan. After a review that failed, add only the tasks that mend what "
            "it found. Change no files yet."
        )
        return self.briefing("breakdown", project, guidance)

    def executing(self, project: Project) -> list[str]:
        guidance = (
            "Do the task named below, as the plan describes it. Check your work, and say what you changed."
        )
        begun = len(project.open_tasks) < len(project.tasks)
        return self.briefing(
            "executing", project, guidance, self.components.recent_commits() if begun else ""
        )

    def review(self, project: Project) -> list[str]:
        guidance = (
            "Review the work against the goal and the plan, as someone who did not write it. Read the changed "
            "files, and change none. Pass it only if the goal is met; otherwise say exactly what must be mended."
        )
        parts = self.components
        return self.briefing("review", project, guidance, parts.recent_commits(20), parts.changes(project))

    def finishing(self, project: Project) -> list[str]:
        guidance = (
            "The work has passed its review, so change no files. Write the owner a summary that could be a pull "
            "request's description: what changed, how it was checked, and what is left."
        )
        return self.briefing("finishing", project, guidance, self.components.recent_commits(20))


def has_plan(project: Project) -> object:
    return has_artifact_with_type(project.artifacts, "plan")


def plan_approved(project: Project) -> object:
    return all_artifacts_approved(project.artifacts)


def has_open_tasks(project: Project) -> object:
    return min_task_count(project.open_tasks, 1)


def tasks_complete(project: Project) -> object:
    return all_tasks_complete(project.tasks)


workflow = (
    MachineBuilder("standard", "planning", StandardPrompts, description="From a goal to reviewed commits")
    .configure_state("planning", "Write the plan", produces="plan")
    .configure_state("approval", "The owner reads the plan", owner=True)
    .configure_state("breakdown", "Break the plan into tasks", adds_tasks=True)
    .configure_state("executing", "Do the tasks", each_task=True)
    .configure_state("review", "Review the work", produces="review", decides=True)
    .configure_state("finishing", "Sum up the work", produces="summary")
    .configure_state("done", final=True)
    .add_transition("planning", "approval", "PLAN_READY", has_plan)
    .add_transition("approval", "breakdown", "APPROVE", plan_approved)
    .add_unconditional_transition("approval", "planning", "REJECT")
    .add_transition("breakdown", "executing", "TASKS_READY", has_open_tasks)
    .add_transition("executing", "review", "TASKS_DONE", tasks_complete)
    .add_unconditional_transition("review", "finishing", "REVIEW_PASS")
    .add_unconditional_transition("review", "breakdown", "REVIEW_FAIL")
    .add_unconditional_transition("finishing", "done", "FINISH")
    .build()
)
