"""What is this machine's own in a store that several share. In a SQLite store, everything is."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from arc.store import cycles
from arc.store.baseline import CycleBaseline
from arc.store.cycles import Cycle
from arc.store.database import Database

if TYPE_CHECKING:
    from arc.home import Home


def name_of(home: "Home") -> str:
    """Made once and kept in db/machine: host names change, and containers share them."""
    file = home.db / "machine"
    if not file.exists():
        home.db.mkdir(mode=0o700, exist_ok=True)
        host = re.sub(r"[^\w-]", "", os.uname().nodename.partition(".")[0])[:40]
        scratch = file.with_name(f"machine.{os.urandom(6).hex()}")
        with scratch.open("w", encoding="utf-8") as out:
            out.write(f"{host}-{os.urandom(4).hex()}\n")
            out.flush()
            os.fsync(out.fileno())
        with suppress(FileExistsError):
            os.link(scratch, file)
        scratch.unlink()
    return file.read_text("utf-8", "replace").strip() or os.uname().nodename


def unsettled(db: Database) -> list[Cycle]:
    """The runs whose files this machine has yet to wind up, those that another has given up on included."""
    if db.machine is None:
        return cycles.unfinished(db)
    rows = db.all("SELECT id FROM cycles WHERE baseline IS NOT NULL ORDER BY id")
    found = (cycles.get(db, row["id"]) for row in rows)
    return [each for each in found if each and CycleBaseline.of(each).machine == db.machine]


def describe(db: Database) -> str:
    """Of a shared store."""
    row = db.all(
        """SELECT current_setting('server_version') AS version, pg_database_size(current_database()) AS size,
        current_database() AS name, (SELECT COUNT(*) FROM procrastinate_jobs) AS jobs"""
    )[0]
    return (
        f"PostgreSQL {row['version'].split()[0]} answers (database {row['name']}, {row['size'] / 1e6:,.1f} MB; "
        f"tasks that workers hold: {row['jobs']}). This machine is {db.machine}."
    )
