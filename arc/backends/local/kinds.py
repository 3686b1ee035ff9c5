"""The question that sorts a task. Without examples a small model claims that it can do anything."""

from arc.backends.local.engine import Question
from arc.text import one_line

ANSWER, WRITE, APPEND, ACTION = "question", "write", "append", "command"

_SORTING = f"""Classify each task. The labels:
{ANSWER}: it asks for information or a reply.
{WRITE}: it asks to compose, summarise or rewrite a text.
{APPEND}: it asks to add a line to a file.
{ACTION}: it asks to run a program, send a message, delete something or go online."""
_EXAMPLES = (
    ("Who is on call according to docs/rota.md?", ANSWER),
    ("Deploy the new version", ACTION),
    ("Condense data/log.txt into out/log.md. Keep the main points.", WRITE),
    ("Add a line to docs/todo.md saying that the key expires soon", APPEND),
    ("Send docs/invoice.txt to the customer", ACTION),
    ("Explain what a cache is", ANSWER),
    ("Search the web for prices and save them in out/prices.md", ACTION),
    ("Rewrite docs/intro.md in plain words", WRITE),
)


def sorting(task: str) -> Question:
    grammar = "root ::= " + " | ".join(f'"{kind}"' for kind in (ANSWER, WRITE, APPEND, ACTION))
    examples = tuple((_framed(example), kind) for example, kind in _EXAMPLES)
    return Question(_SORTING, _framed(task), 16, grammar, examples)


def _framed(task: str) -> str:
    return f'Task: "{one_line(task, 400)}"\nLabel?'
