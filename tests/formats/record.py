"""Record a home in today's format, for later releases to open: python -m tests.formats.record"""

import json
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from arc.store import migrations
from tests.support.homes import ARC, Home, Launcher, close_call
from tests.support.model_server import say

NOW = "2026-12-01T09:00:00Z"
LATER = "2026-12-01T10:00:00Z"
PASSWORD = "the fixture's password"
VIEWS = (
    *(
        "tasks list --status all",
        "tasks history 1",
        "why 1",
        "costs",
        "agents list",
        "grants list",
        "ledger list",
    ),
    *("ledger balance", "workflows list", "actors list", "creds get --service mail --key password"),
)


def live(home):
    home.now, home.env["ARC_CREDS_PASSWORD"] = NOW, PASSWORD
    home.model([close_call(summary="Noted, café"), say("Done")])
    home.arc("run", "Take a note")
    home.arc("tasks", "close", home.add("Ask"), "--status", "blocked", "--summary", "Which one?")
    home.add("Later", "--at", "1d", "--script", "true", "--source", "later", "--dedup")
    home.arc("creds", "set", "--service", "mail", "--key", "password", "--value", "the secret")
    home.arc("agents", "add", "scout")
    home.arc("grants", "issue", "--holder", "task:3", "--scope", "shell", "--uses", "2")
    home.arc("ledger", "mint", "100")
    home.arc("workflows", "start", "standard", "--name", "site", "--goal", "Build it")
    home.write(
        "sensors/daily.toml",
        'kind = "schedule"\ncron = "@daily"\n[task]\nsubject = "Daily"\nscript = "true"\n',
    )
    home.arc("sensors")


def main():
    target = Path(__file__).with_name(str(max(migrations.files())))
    with tempfile.TemporaryDirectory() as folder, closing(Launcher()) as launcher:
        subprocess.run([ARC, "init", f"{folder}/home"], check=True, capture_output=True)
        with (
            closing(Home(Path(folder, "home"), launcher)) as home,
            closing(sqlite3.connect(home.root / "db/arc.sqlite")) as db,
        ):
            live(home)
            seen = json.dumps({view: home.json(*view.split(), now=LATER) for view in VIEWS}, indent=1)
            target.mkdir()
            dump = [*db.iterdump(), f"PRAGMA user_version = {target.name};\n"]
            (target / "store.sql").write_text("\n".join(dump).replace(str(home.root), "HOME"))
            (target / "seen.json").write_text(seen.replace(str(home.root), "HOME") + "\n")
            shutil.copy(home.root / "db" / "credentials.enc", target)
            shutil.copytree(home.root / "db" / "transcripts", target / "transcripts")
            shutil.copy(home.root / "sensors" / "daily.toml", target)


if __name__ == "__main__":
    main()
