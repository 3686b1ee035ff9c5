"""Flat machines."""

import subprocess
import sys

import pytest

from arc.charts import TransitionTable
from arc.errors import InvalidTransitionError


def test_a_table_moves_or_says_what_it_allows():
    table = TransitionTable("task", "open", {"open": {"close": "closed", "block": "blocked"}}, ["closed"])
    assert table.states == ["open", "closed", "blocked"]
    assert table.next("open", "close") == "closed"
    assert table.actions("closed") == [] and not table.allows("closed", "close")
    with pytest.raises(InvalidTransitionError, match=r"Task #4 is in state 'open'.*'fly'.*: close, block\."):
        table.next("open", "fly", "Task #4")


def test_a_table_is_checked_and_drawn_without_the_engine():
    code = (
        "import sys; from arc.charts import TransitionTable, to_dot, validate;"
        "table = TransitionTable('t', 'a', {}); validate(table); to_dot(table); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "arc.charts.table" in loaded
    assert {"statemachine", "dataclasses", "arc.charts.engine"}.isdisjoint(loaded)
