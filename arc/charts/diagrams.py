"""Mermaid and DOT text for a chart or a table. Names stay text, whatever they contain."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from arc.charts.outlines import Outline, OutlineState, outline
from arc.charts.table import TransitionTable
from arc.text import one_line

if TYPE_CHECKING:
    from arc.charts.chart import Chart

CURRENT_FILL = "#ffe08a"

# Mermaid's keywords, the ids that it makes for itself, ours, and what every JavaScript object has.
_TAKEN_ID = (
    r"(?i)(state|statediagram|note|class|classdef|style|scale|click|href|default|hide|as|end|root|current"
    r"|constructor|tostring|valueof|acc(title|descr).*|.*direction.*|.*_start|.*_end|s_\d+)"
)
# "direction LR" is a command to Mermaid anywhere in a line, and _ at the edge of a word is Markdown.
_MERMAID_UNSAFE = r"(?i)[^\w ,.?!'/\[\]-]|(?<![^\W_])_|_(?![^\W_])|d(?=irection)|\[(?=\[)|^-|(?<=\d)\.(?= )"


def to_mermaid(machine: "Chart | TransitionTable", current: str | Iterable[str] = ()) -> str:
    """A Mermaid state diagram, with the `current` states filled."""
    drawing = _Drawing(outline(machine, current))
    lines = list(_mermaid_inside(drawing, drawing.root))
    if any(source == "" for source, _, _ in drawing.arrows):
        lines.append(f'state "any state" as {drawing.ids[""]}')
    for source, target, label in drawing.arrows:
        lines.append(f"{drawing.ids[source]} --> {drawing.ids[target]} : {_mermaid_text(label)}")
    if marked := [drawing.ids[path] for path in drawing.marked]:
        lines += [f"classDef current fill:{CURRENT_FILL},color:#000", f"class {','.join(marked)} current"]
    return "\n".join(["stateDiagram-v2", *_indent(lines)]) + "\n"


def to_dot(machine: "Chart | TransitionTable", current: str | Iterable[str] = ()) -> str:
    """A Graphviz graph, with the `current` states filled."""
    drawing = _Drawing(outline(machine, current))
    lines = ["compound=true", "node [shape=box, style=rounded]", *_dot_inside(drawing, drawing.root)]
    if any(source == "" for source, _, _ in drawing.arrows):
        lines.append(f'"{drawing.ids[""]}" [label="any state", style="rounded,dashed"]')
    lines += [_dot_arrow(drawing, *arrow) for arrow in drawing.arrows]
    return "\n".join([f"digraph {_dot_text(machine.name)} {{", *_indent(lines), "}"]) + "\n"


class _Drawing:
    def __init__(self, outline: Outline) -> None:
        self.root = outline["states"][0]
        self.ids: dict[str, str] = {}
        self.children: dict[str | None, list[OutlineState]] = defaultdict(list)
        used = set()
        for number, state in enumerate(outline["states"]):
            id = state["path"].replace(".", "_")
            usable = re.fullmatch(r"[A-Za-z]\w{0,80}", id, re.ASCII) and not re.fullmatch(_TAKEN_ID, id)
            self.ids[state["path"]] = id if usable and id not in used else f"s_{number}"
            used.add(id)
            self.children[state["parent"]].append(state)
        self.marked = [s["path"] for s in outline["states"] if s["current"] and not self.children[s["path"]]]
        self.arrows = [
            (
                one["source"],
                target,
                one["label"] + (f" [{', '.join(one['guards'])}]" if one["guards"] else ""),
            )
            for one in outline["transitions"]
            for target in one["targets"] or [one["source"]]
        ]


def _title(state: OutlineState) -> str:
    return state["name"] + {"history": " [H]", "deep history": " [H*]"}.get(state["kind"], "")


def _indent(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _mermaid_text(text: str) -> str:
    return re.sub(_MERMAID_UNSAFE, lambda found: f"#{ord(found[0])};", one_line(text)) or "#32;"


def _mermaid_inside(drawing: _Drawing, parent: OutlineState) -> Iterator[str]:
    for number, state in enumerate(drawing.children[parent["path"]]):
        id, title = drawing.ids[state["path"]], _mermaid_text(_title(state))
        # Mermaid takes dividers only inside a state.
        if number and parent["kind"] == "parallel" and parent is not drawing.root:
            yield "--"
        if drawing.children[state["path"]]:
            yield from [f'state "{title}" as {id} {{', *_indent(_mermaid_inside(drawing, state)), "}"]
        else:
            yield id if title == id else f'state "{title}" as {id}'
        if state["path"] == parent["initial"] or (parent is drawing.root and parent["kind"] == "parallel"):
            yield f"[*] --> {id}"
        if state["kind"] == "final":
            yield f"{id} --> [*]"


def _dot_text(text: str) -> str:
    return '"' + one_line(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _dot_inside(drawing: _Drawing, parent: OutlineState) -> Iterator[str]:
    start = f"{drawing.ids[parent['path']]} start"
    yield f'"{start}" [shape=point{"" if parent["initial"] else ", style=invis"}]'
    for state in drawing.children[parent["path"]]:
        id, title = drawing.ids[state["path"]], _dot_text(_title(state))
        if drawing.children[state["path"]]:
            style = "dashed" if parent["kind"] == "parallel" else "rounded"
            inside = [f"label={title}", f"style={style}", *_dot_inside(drawing, state)]
            yield from [f'subgraph "cluster_{id}" {{', *_indent(inside), "}"]
        else:
            border = ", peripheries=2" if state["kind"] == "final" else ""
            fill = f', style="rounded,filled", fillcolor="{CURRENT_FILL}"' if state["current"] else ""
            yield f'"{id}" [label={title}{border}{fill}]'
    if parent["initial"]:
        yield _dot_arrow(drawing, parent["path"], parent["initial"], None)


def _dot_arrow(drawing: _Drawing, source: str, target: str, label: str | None) -> str:
    """An arrow can't touch a cluster, so it aims at the start point inside and is cut off at the border."""
    ends, options = [], [] if label is None else [f"label={_dot_text(label)}"]
    for path, other, side in ((source, target, "ltail"), (target, source, "lhead")):
        id, is_cluster = drawing.ids[path], bool(path and drawing.children[path])
        ends.append(f'"{id} start"' if is_cluster or (label is None and side == "ltail") else f'"{id}"')
        if is_cluster and not f"{other}.".startswith(f"{path}."):
            options.append(f'{side}="cluster_{id}"')
    return " -> ".join(ends) + (f" [{', '.join(options)}]" if options else "")
