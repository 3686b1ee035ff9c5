"""The roster of agents."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from arc import clock
from arc.store.database import Database


class Agent(NamedTuple):
    name: str
    state: str
    token_hash: str
    identity: str | None
    public_key: str | None
    challenge: str | None
    verified_by: str | None
    squad: str | None
    role: str | None
    hosted: bool
    soul: str | None
    skills: list[str]
    model: str | None
    created_at: str

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "token_hash"}


def _columns(values: Mapping[str, object]) -> dict[str, object]:
    return {name: json.dumps(value) if name == "skills" else value for name, value in values.items()}


def _select(db: Database, rest: str, *values: object) -> list[Agent]:
    rows = db.all(f"SELECT * FROM agents {rest} ORDER BY name", *values)
    return [
        Agent(**{**row, "hosted": bool(row["hosted"]), "skills": json.loads(row["skills"])}) for row in rows
    ]


def insert(db: Database, **values: object) -> None:
    db.insert("agents", _columns({**values, "created_at": clock.stamp()}), key="name")


def update(db: Database, name: str, values: Mapping[str, object]) -> None:
    db.update("agents", _columns(values), name=name)


def get(db: Database, name: str) -> Agent | None:
    return next(iter(_select(db, "WHERE name = ?", name)), None)


def with_token(db: Database, token_hash: str) -> Agent | None:
    return next(iter(_select(db, "WHERE token_hash = ?", token_hash)), None)


def every(db: Database) -> list[Agent]:
    return _select(db, "")
