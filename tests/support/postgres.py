"""A real PostgreSQL of the test's own, on loopback, that asks for a password."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.support.homes import wait_for
from tests.support.programs import lacking

PASSWORD = "pg-s3cret/word"
_IN_URL = PASSWORD.replace("/", "%2F")


def programs():
    """The folder of the server's programs. Debian keeps it off PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return (
        found[-1].parent if found else lacking("needs PostgreSQL's `initdb` on PATH, or Debian's postgresql")
    )


class Server:
    """`durable`: with fsync, as in use."""

    def __init__(self, durable=False):
        self.bin, self._durable, self._names = programs(), durable, itertools.count(1)
        # PostgreSQL refuses to run as root, and another user can't enter pytest's folders.
        self.folder, self._user = Path(tempfile.mkdtemp(prefix="arc-pg-")), {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        self._process = None

    def __enter__(self):
        options = ("--no-sync", "-U", "admin", "-E", "UTF8", "--locale=C", "--auth-host=scram-sha-256")
        words = [self.bin / "initdb", *options, "--auth-local=trust", "--pwfile=password", "data"]
        (self.folder / "password").write_text(os.urandom(12).hex())
        subprocess.run(words, cwd=self.folder, check=True, capture_output=True, **self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.start()
        self.admin(f"CREATE ROLE arc LOGIN PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        words = [
            self.bin / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            self.folder,
        ]
        words += ["-c", "shared_buffers=16MB", *(() if self._durable else ("-F",))]
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(words, cwd=self.folder, stdout=log, stderr=log, **self._user)
        wait_for(self._answers)

    def _answers(self):
        import psycopg

        assert self._process.poll() is None, (self.folder / "log").read_text()
        with suppress(psycopg.OperationalError):
            return self.admin("SELECT 1")

    def stop(self):
        """As in a crash: no session is ended in good order, and the next start recovers from the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def admin(self, statement, database="postgres"):
        import psycopg

        place = {"host": str(self.folder), "port": self.port, "user": "admin", "dbname": database}
        with psycopg.connect(**place, autocommit=True) as link:
            cursor = link.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def drop_databases(self):
        """Files that never reach the disk are far quicker to delete."""
        for (name,) in self.admin("SELECT datname FROM pg_database WHERE datname LIKE 'arc%'"):
            self.admin(f"DROP DATABASE {name} WITH (FORCE)")

    def database(self):
        """The url of a new, empty one, for a user with no special rights."""
        name = f"arc{next(self._names)}"
        self.admin(f"CREATE DATABASE {name} OWNER arc")
        return f"postgresql://arc:{_IN_URL}@127.0.0.1:{self.port}/{name}"
