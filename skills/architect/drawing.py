"""This home's sensors, skills and state machines, as a page of Mermaid."""

import re

from arc import Context, text

DIAGRAM = "reports/architecture.md"


def page(ctx: Context, *, inspect: bool = False) -> str:
    """It holds no time and no count of runs, so it changes only when the structure does."""
    sensors, skills = ctx.system.sensors(inspect=inspect), ctx.system.skills()
    lines = [
        "flowchart LR",
        'tick(["tick"])',
        'queue[("queue")]',
        'dispatcher["dispatcher"]',
        'subgraph sensors ["sensors"]',
    ]
    arrows = ["queue --> dispatcher", "dispatcher -->|loads| skills"]
    for number, each in enumerate(sensors):
        is_on = each["state"] in ("on", "failed")
        detail = (each["schedule"] or "on") if is_on else each["state"]
        lines.append(f'sensor{number}["{_label(each["name"])}, {_label(detail)}"]')
        arrows += [f"tick --> sensor{number} --> queue"] if is_on else []
    lines += ["end", 'subgraph skills ["skills"]']
    lines += [f'skill{number}["{_label(each["folder"])}"]' for number, each in enumerate(skills)]
    parts = [
        "# Architecture",
        "## Sensors, queue and skills",
        _block("\n    ".join([*lines, "end", *arrows])),
    ]
    rows = ["| Skill | From | Sensor | CLI | Briefing |", "|---|---|---|---|---|"]
    for each in skills:
        marks = ["yes" if name in each["files"] else "-" for name in ("sensor.py", "cli.py", "AGENT.md")]
        rows.append(f"| {' | '.join([cell(each['folder']), 'Arc' if each['bundled'] else 'home', *marks])} |")
    parts.append("\n".join(rows))
    for name, diagram in ctx.system.diagrams().items():
        parts += [f"## State machine: {cell(name)}", _block(diagram)]
    return "\n\n".join(parts) + "\n"


def save(ctx: Context, content: str) -> None:
    ctx.files.write(DIAGRAM, content)
    ctx.files.commit([DIAGRAM], "Redraw the architecture")


def cell(words: str) -> str:
    """Text that stays text in Markdown."""
    return re.sub(r"[\\`*\[\]<>&|]", r"\\\g<0>", text.one_line(words, 500))


def _label(words: str) -> str:
    # "direction" is a command to Mermaid anywhere in a line.
    return re.sub(
        r"(?i)[^a-z0-9 ,-]|d(?=irection)|^-", lambda found: f"#{ord(found[0])};", text.one_line(words)
    )


def _block(diagram: str) -> str:
    return f"```mermaid\n{diagram.rstrip()}\n```"
