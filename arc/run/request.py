"""Preparing a model's run: its prompt, its tools, and what they may touch."""

from dataclasses import replace

from arc.access import confinement
from arc.backends.request import Request
from arc.browsing import searches
from arc.run import mcp_servers, prompt
from arc.run.choice import Choice
from arc.run.prompt import instructions
from arc.run.prompt_marks import weigh
from arc.run.state import Run
from arc.run.transcripts import Prompt
from arc.tasks import attachments, pauses


def prepare(run: Run, choice: Choice) -> Request:
    """All that the back end is given. The journal is told of what was cut or withheld."""
    app, task = run.app, run.task
    window = choice.window(app, task)
    built = prompt.build(app, task, context_tokens=window.tokens, compact=window.compact)
    weigh(run, built)
    run.note(Prompt(built.task, built.sizes()))
    if cut := ", ".join(part.name for part in built.parts if part.cut):
        app.record(
            "task", task.id, "cut", f"To fit {built.budget} tokens, the prompt left out some of: {cut}"
        )
    granted = mcp_servers.Granted([], []) if window.compact else mcp_servers.servers_for(run)
    for reason in granted.withheld:
        app.record("task", task.id, "withheld", reason)
    system = list(built.system)
    if granted.withheld:
        system.append("\n".join(granted.withheld))
    request = Request(
        task_id=task.id,
        system=system,
        task=built.task,
        access=run.gate.access(),
        tool_environment=run.environment,
        model=run.cycle.model,
        base_url=choice.settings.base_url,
        context_tokens=window.tokens,
        api=choice.settings.api,
        key_name=choice.settings.key_env,
        reply_tokens=choice.settings.reply_tokens,
        # With the owner's own price, the back end's idea of the cost is not ours.
        max_usd=None if choice.settings.price else pauses.task_allowance(app, task),
        mcp=granted.servers,
        gate_address=run.environment[confinement.BROKER_VARIABLE],
        gate_key=run.gate.key,
        web_tools=searches.web_tools(app),
        command=choice.settings.command,
        max_steps=choice.settings.max_steps,
        max_seconds=choice.settings.max_time,
    )
    if not window.compact:
        return request
    attached = [str(path) for path in attachments.for_run(app, task)]
    return replace(request, compact=True, asked=instructions.asked(app, task), attachments=attached)
