"""The full-text index: a SQLite file beside the store, which can always be built again from it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import sqlite_utils

FILE = "search.sqlite"
SNIPPET_WORDS = 32
MAX_RANKED = 5000

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, task_id INTEGER, parent_id INTEGER,
        path TEXT, line INTEGER, untrusted INTEGER, title TEXT, body TEXT);
    CREATE INDEX IF NOT EXISTS passages_task ON passages (task_id);
    CREATE INDEX IF NOT EXISTS passages_path ON passages (path);
    CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT);
"""
# What an untrusted run may find: its own task and follow-ups, and the memory that its prompt draws on.
_OWN = "(:own IS NULL OR :own IN (p.task_id, p.parent_id) OR (p.path IS NOT NULL AND NOT p.untrusted))"
# Ranking a word that a million results hold takes seconds, so only its newest results and the memory compete.
# The + keeps these conditions out of the full-text search, which would start again for each.
_RANKED = """(:own IS NOT NULL OR +passages_fts.rowid IN (SELECT id FROM passages WHERE path > '')
    OR +passages_fts.rowid > COALESCE((SELECT rowid FROM passages_fts WHERE passages_fts MATCH :query
        ORDER BY rowid DESC LIMIT 1 OFFSET :ranked), 0))"""
_COLUMNS = "p.task_id, p.path, p.line, p.untrusted"
# Scripts that are written without spaces, whose words the tokenizer can't tell apart.
_UNSPACED = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"


class Passage(NamedTuple):
    task_id: int | None
    parent_id: int | None
    path: str | None
    line: int | None
    untrusted: bool
    title: str
    body: str


class Index:
    def __init__(self, db: sqlite_utils.Database) -> None:
        self._db = db

    def mark(self, name: str) -> Any:
        """What was noted with the last `put` under this name, or None."""
        row = self._db.execute("SELECT value FROM marks WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, passages: Iterable[Passage], name: str, mark: object, paths: Iterable[str] = ()) -> None:
        """Replace these tasks' and files' passages, and note how far that goes, all or nothing."""
        rows, connection = list(passages), self._db.conn
        with connection:
            if not connection.in_transaction:
                connection.execute("BEGIN")
            connection.executemany("DELETE FROM passages WHERE path = ?", [(path,) for path in paths])
            connection.executemany("DELETE FROM passages WHERE task_id = ?", [(r.task_id,) for r in rows])
            connection.executemany("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)
            connection.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", [name, json.dumps(mark)])

    def find(self, text: str, limit: int, own: int | None) -> list[dict[str, Any]]:
        """The best passages with all the words. Only "a phrase" and a prefix* are syntax."""
        terms = [term for term in re.findall(r'"[^"]+"|[^\s"]+', text) if any(map(str.isalnum, term))]
        if not terms:
            return []
        words = [term.strip('"*') for term in terms]
        if re.search(_UNSPACED, text):
            return self._scan(words, limit, own)
        query = " ".join(
            f'"{word}"{"*" * term.endswith("*")}' for word, term in zip(words, terms, strict=True)
        )
        sql = f"""SELECT {_COLUMNS}, snippet(passages_fts, 1, '', '', '…', {SNIPPET_WORDS}) AS snippet
            FROM passages_fts JOIN passages p ON p.id = passages_fts.rowid
            WHERE passages_fts MATCH :query AND {_RANKED} AND {_OWN} ORDER BY rank, p.id DESC LIMIT :limit"""
        values = {"query": query, "own": own, "limit": limit, "ranked": max(limit, MAX_RANKED)}
        return list(self._db.query(sql, values))

    def _scan(self, words: list[str], limit: int, own: int | None) -> list[dict[str, Any]]:
        has_all = " AND ".join(f"instr(lower(title || ' ' || body), lower(:w{n}))" for n in range(len(words)))
        sql = f"""SELECT {_COLUMNS}, substr(body, max(instr(body, :w0) - 40, 1), 160) AS snippet
            FROM passages p WHERE {has_all} AND {_OWN} ORDER BY p.id DESC LIMIT :limit"""
        values = {f"w{n}": word for n, word in enumerate(words)}
        return list(self._db.query(sql, {**values, "own": own, "limit": limit}))


@contextmanager
def opened(path: Path) -> Iterator[Index]:
    """For one process at a time."""
    with closing(sqlite_utils.Database(path, execute_plugins=False)) as db:
        db.executescript(_SCHEMA)
        if not db.table("passages").triggers:
            tokenizer = "porter unicode61 remove_diacritics 2"
            db.table("passages").enable_fts(
                ["title", "body"], create_triggers=True, tokenize=tokenizer, replace=True
            )
        yield Index(db)


def discard(path: Path) -> None:
    for ending in ("-journal", ""):
        path.with_name(path.name + ending).unlink(missing_ok=True)
