"""The commands of architect."""

import click

from arc import Context, text

from . import drawing, findings

AUDIT_LOG = "reports/architecture-audits.md"
KEPT_AUDITS = 50


@click.group()
def cli() -> None:
    """Draw and audit this home's design.

    \b
    Example:
      arc skills run --name architect -- audit
    """


@cli.command()
@click.pass_obj
def diagram(ctx: Context) -> None:
    """Draw the sensors, skills and state machines into reports/architecture.md.

    \b
    Example:
      arc skills run --name architect -- diagram
    """
    drawing.save(ctx, drawing.page(ctx, inspect=True))
    print(f"Wrote {drawing.DIAGRAM}")


@cli.command()
@click.pass_obj
def audit(ctx: Context) -> None:
    """Print the findings, and put them at the top of reports/architecture-audits.md.

    \b
    Example:
      arc skills run --name architect -- audit
    """
    lines = [f"{each['level']}: {each['where']}: {each['message']}" for each in findings.audit(ctx)]
    lines, log = lines or ["No findings."], ctx.home / AUDIT_LOG
    print(text.printable("\n".join(lines)))
    entry = f"{ctx.now:%Y-%m-%d %H:%M %Z}\n\n" + "".join(f"- {drawing.cell(line)}\n" for line in lines)
    earlier = text.read_text(log, 10_000_000).split("\n## ")[1:] if log.is_file() else []
    ctx.files.write(AUDIT_LOG, "\n## ".join(["# Architecture audits\n", entry, *earlier[: KEPT_AUDITS - 1]]))
    ctx.files.commit([AUDIT_LOG], "Audit the architecture")


@cli.command()
@click.pass_obj
def report(ctx: Context) -> None:
    """Print the last 30 days' evidence for each of the five steps of a review.

    \b
    Example:
      arc skills run --name architect -- report
    """
    for title, lines in findings.questions(ctx).items():
        print(
            f"## {title}\n",
            *(f"- {text.one_line(line, 500)}" for line in lines or ["Nothing found."]),
            "",
            sep="\n",
        )
