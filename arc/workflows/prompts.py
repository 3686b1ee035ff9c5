"""The building blocks of prompts, and the base class of a type's prompt generator."""

import json
import shutil
import subprocess
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from string import Template

from arc import clock
from arc.changes.git import GitError, Repo
from arc.errors import ArcError
from arc.text import fence, keep_ends, one_line, read_text
from arc.workflows.project import Project, ProjectTask

# The store is locked while a prompt is made.
_GITHUB_TIMEOUT = 5
_MAX_TEMPLATE_BYTES = 50_000
_ROOM_FOR_ARTIFACTS = 45_000
_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}

Cache = dict[Path, tuple[datetime, str]]
# Issues are shared by a process's workflows. A status is not, because a run changes it.
_issues: Cache = {}


class PromptError(ArcError):
    """A prompt, or a section of one, can't be made."""


class PromptComponents:
    """Sections in Markdown, about the repository at `workspace`. Templates are in the home's templates/."""

    # How long each is cached. A generator may set them.
    git_status_seconds: float = 5
    open_issues_seconds: float = 60

    def __init__(self, workspace: Path, home: Path | None = None) -> None:
        self.workspace, self.home = workspace, home or workspace
        self._status: Cache = {}

    def project_header(self, project: Project) -> str:
        place = f"\nBranch: {project.branch}, begun at commit {project.base}" if project.branch else ""
        return f"# Workflow {project.name} ({project.type})\nGoal: {project.goal}{place}"

    def git_status(self) -> str:
        return self._cached(self._status, self.git_status_seconds, self._read_status)

    def recent_commits(self, count: int = 5) -> str:
        log = self._git("log", "--ignore-missing", f"--max-count={count}", "--format=- %h %s", "HEAD")
        return f"## Recent commits\n{keep_ends(log, 4000) or 'None yet.'}"

    def task_summary(self, tasks: Sequence[ProjectTask]) -> str:
        lines = [
            f"- {_MARKS[task.status]} {task.title}"
            + (f": {one_line(task.result, 150)}" if task.result else "")
            for task in tasks
        ]
        done = sum(task.status == "completed" for task in tasks)
        listed = keep_ends("\n".join(lines), 10_000)
        return f"## Tasks ({done} of {len(tasks)} complete)\n{listed}" if tasks else ""

    def open_issues(self) -> str:
        """From GitHub, through `gh`. Their titles are outside text, so they are fenced."""
        return self._cached(_issues, self.open_issues_seconds, self._read_issues)

    def render_template(
        self, name: str, project: Project, default: str | None = None, **values: object
    ) -> str:
        """templates/NAME.md, else `default`, with $name, $goal, $branch and `values` filled in."""
        file = self.home / "templates" / f"{name}.md"
        text = read_text(file, _MAX_TEMPLATE_BYTES) if file.is_file() else default
        if text is None:
            raise PromptError(f"There is no templates/{name}.md in the home; write it.")
        known = {"name": project.name, "goal": project.goal, "branch": project.branch or ""}
        return Template(text).safe_substitute(known | values).strip()

    def artifacts(self, project: Project) -> str:
        room = _ROOM_FOR_ARTIFACTS // max(len(project.artifacts), 1)
        return "\n\n".join(
            f"## Artifact: {each.name}{' (approved by the owner)' if each.approved else ''}\n"
            + keep_ends(each.text, room)
            for each in project.artifacts
        )

    def changes(self, project: Project) -> str:
        """The diff of the workflow's branch; nothing if it works in the home."""
        if not project.base:
            return ""
        try:
            diff = Repo(self.workspace).diff_since(project.base, 10_000)
        except GitError as error:
            raise PromptError(f"git diff failed: {error}") from error
        return f"## Changes on the branch\n{fence(keep_ends(diff, 12_000), 'diff') if diff else 'None.'}"

    def optional(self, section: Callable[[], str]) -> str:
        """The section, or nothing if it can't be made."""
        try:
            return section()
        except PromptError:
            return ""

    def _cached(self, cache: Cache, seconds: float, read: Callable[[], str]) -> str:
        kept = cache.get(self.workspace)
        if kept is None or not 0 <= (clock.now() - kept[0]).total_seconds() < seconds:
            kept = cache[self.workspace] = clock.now(), read()
        return kept[1]

    def _git(self, *args: str) -> str:
        try:
            return Repo(self.workspace).run(*args)
        except GitError as error:
            raise PromptError(f"git {args[0]} failed: {error}") from error

    def _read_status(self) -> str:
        return f"## Git status\n{keep_ends(self._git('status', '--short'), 4000) or 'Clean.'}"

    def _read_issues(self) -> str:
        if not (shutil.which("gh") and "github" in self._git("remote", "--verbose")):
            raise PromptError("Open issues need a remote on GitHub and the `gh` command.")
        words = ["gh", "issue", "list", "--limit", "20", "--json", "number,title"]
        try:
            output = subprocess.check_output(
                words,
                cwd=self.workspace,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_GITHUB_TIMEOUT,
            )
            lines = "\n".join(f"- #{each['number']} {one_line(each['title'])}" for each in json.loads(output))
        except (OSError, ValueError, LookupError, TypeError, subprocess.SubprocessError) as error:
            raise PromptError(f"`gh issue list` failed: {error}") from error
        return f"## Open issues\n{fence(lines) if lines else 'None.'}"


class PromptGenerator:
    """Give it a method per state, named like the state, that returns text or a list of sections."""

    def __init__(self, components: PromptComponents) -> None:
        self.components = components

    def generate_prompt(self, state: str, project: Project) -> str:
        method = getattr(self, state, None)
        if not callable(method):
            raise PromptError(f"{type(self).__name__} has no method `{state}`; add one.")
        made = method(project)
        return made if isinstance(made, str) else "\n\n".join(filter(None, made or ()))

    def briefing(self, state: str, project: Project, guidance: str, *sections: str) -> list[str]:
        """The usual prompt. The home's templates/TYPE-STATE.md replaces `guidance`."""
        parts = self.components
        return [
            parts.project_header(project),
            "## What to do\n" + parts.render_template(f"{project.type}-{state}", project, guidance),
            parts.artifacts(project),
            parts.task_summary(project.tasks),
            parts.git_status(),
            *sections,
        ]
