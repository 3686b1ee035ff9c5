"""Gather requirements, draft a design, criticise it, and publish it once the owner approves."""

from arc.workflows import (
    MachineBuilder,
    Project,
    PromptGenerator,
    all_artifacts_approved,
    has_artifact_with_type,
)


class DesignPrompts(PromptGenerator):
    def requirements(self, project: Project) -> list[str]:
        guidance = (
            "Read what exists, and write down what the design must do, what it need not do, and what constrains "
            "it. Propose no solution yet."
        )
        issues = self.components.optional(self.components.open_issues)
        return self.briefing("requirements", project, guidance, issues)

    def drafting(self, project: Project) -> list[str]:
        guidance = (
            "Write the whole design: its parts, how data flows, what happens on errors, how it will be tested, "
            "and two alternatives with why they lost. Change no files."
        )
        return self.briefing("drafting", project, guidance)

    def critique(self, project: Project) -> list[str]:
        guidance = (
            "Check the design against each requirement, as someone who must build it. Send it back only for a "
            "fault that matters, and say which."
        )
        return self.briefing("critique", project, guidance)

    def publishing(self, project: Project) -> list[str]:
        file = "docs/design/$name.md" if project.workspace else "reports/$name.md"
        return self.briefing("publishing", project, f"Write the approved design, unchanged, to {file}.")


def has_requirements(project: Project) -> object:
    return has_artifact_with_type(project.artifacts, "requirements")


def has_design(project: Project) -> object:
    return has_artifact_with_type(project.artifacts, "design")


def design_approved(project: Project) -> object:
    return all_artifacts_approved(project.artifacts)


workflow = (
    MachineBuilder("design", "requirements", DesignPrompts, description="From a need to an approved design")
    .configure_state("requirements", "Gather the requirements", produces="requirements")
    .configure_state("drafting", "Draft the design", produces="design")
    .configure_state("critique", "Criticise the design", produces="critique", decides=True)
    .configure_state("approval", "The owner reads the design", owner=True)
    .configure_state("publishing", "Publish the design")
    .configure_state("done", final=True)
    .add_transition("requirements", "drafting", "REQUIREMENTS_READY", has_requirements)
    .add_transition("drafting", "critique", "DRAFT_READY", has_design)
    .add_unconditional_transition("critique", "approval", "SOUND")
    .add_unconditional_transition("critique", "drafting", "REVISE")
    .add_transition("approval", "publishing", "APPROVE", design_approved)
    .add_unconditional_transition("approval", "drafting", "REJECT")
    .add_unconditional_transition("publishing", "done", "PUBLISHED")
    .build()
)
