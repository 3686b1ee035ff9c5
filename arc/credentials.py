"""The encrypted credential file, in the format of the TypeScript Arc: scrypt and AES-256-GCM."""

import base64
import builtins
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arc import clock
from arc.errors import ArcError, UsageError
from arc.text import write_atomically

PASSWORD_VARIABLE = "ARC_CREDS_PASSWORD"
MAX_NAME = 200
MAX_VALUE = 100_000
_LOCK_SECONDS = 60
# Fixed, not read from the file, as in the original: a changed file can't ask for gigabytes.
_SCRYPT = {"N": 16384, "r": 8, "p": 1, "keyLen": 32}
_TAG_BYTES = 16


class Credentials:
    """Every call reads the file afresh. Reading an absent file needs no password."""

    def __init__(self, path: Path, password: str | None) -> None:
        self.path = path
        self._password = password
        self._keys: dict[bytes, bytes] = {}

    def list(self) -> builtins.list[dict[str, Any]]:
        """What is stored, without the values."""
        entries = sorted(self._read()["credentials"], key=_identity)
        return [{"service": e["service"], "key": e["key"], "updated_at": e.get("updatedAt")} for e in entries]

    def all(self) -> dict[tuple[str, str], str]:
        return {_identity(entry): entry["value"] for entry in self._read()["credentials"]}

    def get(self, service: str, key: str) -> str | None:
        return self.all().get((service, key))

    def unlock(self) -> int:
        """Prove the password, and count the credentials."""
        self._password_bytes()
        return len(self.all())

    def set(self, service: str, key: str, value: str) -> None:
        _check(service, key, value)
        self._password_bytes()
        with self._locked():
            content = self._read()
            entry = {"service": service, "key": key, "value": value, "updatedAt": clock.stamp()}
            self._write(content, [*_without(content, service, key), entry])

    def delete(self, service: str, key: str) -> bool:
        """False if there was no such credential."""
        if self.get(service, key) is None:
            return False
        with self._locked():
            content = self._read()
            kept = _without(content, service, key)
            self._write(content, kept)
        return len(kept) < len(content["credentials"])

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        try:
            self.path.resolve().parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.path.resolve()}.lock", timeout=_LOCK_SECONDS, mode=0o600):
                yield
        except Timeout:
            raise ArcError(f"Another process has held {self.path} for a minute; try again later.") from None
        except OSError as error:
            raise ArcError(f"Can't write {self.path}: {error.strerror}. It is unchanged.") from error

    def _read(self) -> dict[str, Any]:
        try:
            data = self.path.read_bytes()
        except FileNotFoundError:
            return {"version": 1, "credentials": [], "createdAt": clock.stamp()}
        except OSError as error:
            raise ArcError(f"Can't read {self.path}: {error.strerror}.") from error
        try:
            content: dict[str, Any] = json.loads(self._decrypt(json.loads(data)))
            for entry in content["credentials"]:
                if not all(isinstance(entry[field], str) for field in ("service", "key", "value")):
                    raise ValueError
        except (ValueError, KeyError, TypeError, RecursionError):
            raise ArcError(
                f"{self.path} is damaged, and was left as it is. Restore it from a backup, "
                "or move it away and set the credentials again."
            ) from None
        return content

    def _decrypt(self, envelope: dict[str, Any]) -> bytes:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        if envelope["version"] != 1:
            raise ArcError(f"{self.path} is in a format that this release does not know; upgrade Arc.")
        salt, iv, ciphertext, tag = (
            base64.b64decode(envelope["encrypted"][field], validate=True)
            for field in ("salt", "iv", "ciphertext", "authTag")
        )
        try:
            return AESGCM(self._key(salt)).decrypt(iv, ciphertext + tag, None)
        except InvalidTag:
            raise ArcError(
                f"Wrong password for {self.path}; check {PASSWORD_VARIABLE}. "
                "If it is right, the file is damaged: restore it from a backup."
            ) from None

    def _write(self, content: dict[str, Any], entries: builtins.list[dict[str, str]]) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        plain = json.dumps({**content, "credentials": entries, "updatedAt": clock.stamp()}).encode()
        salt, iv = os.urandom(32), os.urandom(12)
        sealed = AESGCM(self._key(salt)).encrypt(iv, plain, None)
        parts = {"ciphertext": sealed[:-_TAG_BYTES], "iv": iv, "authTag": sealed[-_TAG_BYTES:], "salt": salt}
        encoded = {field: base64.b64encode(data).decode() for field, data in parts.items()}
        envelope = {"version": 1, "encrypted": {**encoded, "scryptParams": _SCRYPT, "version": 1}}
        write_atomically(self.path.resolve(), json.dumps(envelope, indent=2).encode(), 0o600)

    def _key(self, salt: bytes) -> bytes:
        from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

        if salt not in self._keys:
            scrypt = Scrypt(salt, _SCRYPT["keyLen"], _SCRYPT["N"], _SCRYPT["r"], _SCRYPT["p"])
            self._keys = {salt: scrypt.derive(self._password_bytes())}
        return self._keys[salt]

    def _password_bytes(self) -> bytes:
        if not self._password:
            raise UsageError(
                f"The credentials need a password; set {PASSWORD_VARIABLE}, "
                "in the environment or in the home's .env file."
            )
        # Under LANG=C the environment's UTF-8 may arrive as surrogates; this gives the same bytes.
        return self._password.encode("utf-8", "surrogateescape")


def _identity(entry: dict[str, str]) -> tuple[str, str]:
    return entry["service"], entry["key"]


def _without(content: dict[str, Any], service: str, key: str) -> list[dict[str, str]]:
    return [entry for entry in content["credentials"] if _identity(entry) != (service, key)]


def _check(service: str, key: str, value: str) -> None:
    for what, name in (("service", service), ("key", key)):
        if not name.strip() or not name.isprintable() or len(name) > MAX_NAME:
            raise UsageError(f"Give the {what} as one line of 1 to {MAX_NAME} characters.")
    if not value or len(value) > MAX_VALUE:
        raise UsageError(f"Give a value of 1 to {MAX_VALUE:,} characters.")
