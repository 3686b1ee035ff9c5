"""Each skill's keys and values. The values are JSON text."""

from arc.store.database import Database


def get(db: Database, skill: str, key: str) -> str | None:
    found = db.value("SELECT value FROM skill_memory WHERE skill = ? AND key = ?", skill, key)
    return None if found is None else str(found)


def put(db: Database, skill: str, key: str, value: str) -> None:
    db.execute(
        """INSERT INTO skill_memory (skill, key, value) VALUES (?, ?, ?)
        ON CONFLICT (skill, key) DO UPDATE SET value = excluded.value""",
        *(skill, key, value),
    )


def delete(db: Database, skill: str, key: str) -> None:
    db.execute("DELETE FROM skill_memory WHERE skill = ? AND key = ?", skill, key)


def starting_with(db: Database, skill: str, prefix: str) -> dict[str, str]:
    sql = "SELECT key, value FROM skill_memory WHERE skill = ? AND substr(key, 1, ?) = ? ORDER BY key"
    return {row["key"]: row["value"] for row in db.all(sql, skill, len(prefix), prefix)}
