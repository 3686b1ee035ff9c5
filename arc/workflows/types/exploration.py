"""Turn a question into topics, research each, and sum up for the owner."""

from arc.workflows import (
    MachineBuilder,
    Project,
    PromptGenerator,
    all_artifacts_approved,
    all_tasks_complete,
    has_artifact_with_type,
    min_task_count,
)


class ExplorationPrompts(PromptGenerator):
    def scoping(self, project: Project) -> list[str]:
        guidance = (
            "List the few questions whose answers would settle the goal, each as a task. If findings exist "
            "already, add only what they leave open. Answer none yet."
        )
        return self.briefing("scoping", project, guidance)

    def researching(self, project: Project) -> list[str]:
        guidance = (
            "Answer the question named below. Keep what you found apart from what you suppose, and name your "
            'sources. Record it with `arc workflows artifact $name --type finding --title "TOPIC" --text "..."`.'
        )
        return self.briefing("researching", project, guidance)

    def summarizing(self, project: Project) -> list[str]:
        guidance = (
            "Write the owner one summary: the answer first, then the evidence, then what is still unknown."
        )
        answers = "\n\n".join(f"### {task.title}\n{task.result}" for task in project.tasks)
        return self.briefing("summarizing", project, guidance, f"## Answers\n{answers}")


def has_questions(project: Project) -> object:
    return min_task_count(project.open_tasks, 1)


def questions_answered(project: Project) -> object:
    return all_tasks_complete(project.tasks)


def has_summary(project: Project) -> object:
    return has_artifact_with_type(project.artifacts, "summary")


def summary_approved(project: Project) -> object:
    return all_artifacts_approved(project.artifacts)


workflow = (
    MachineBuilder("exploration", "scoping", ExplorationPrompts, description="From a question to a summary")
    .configure_state("scoping", "List the questions", adds_tasks=True)
    .configure_state("researching", "Answer the questions", each_task=True)
    .configure_state("summarizing", "Sum up the findings", produces="summary")
    .configure_state("approval", "The owner reads the summary", owner=True)
    .configure_state("done", final=True)
    .add_transition("scoping", "researching", "QUESTIONS_READY", has_questions)
    .add_transition("researching", "summarizing", "RESEARCH_DONE", questions_answered)
    .add_transition("summarizing", "approval", "SUMMARY_READY", has_summary)
    .add_transition("approval", "done", "APPROVE", summary_approved)
    .add_unconditional_transition("approval", "scoping", "REJECT")
    .build()
)
