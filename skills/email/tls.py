"""Checked TLS for IMAP and SMTP, whose libraries check no certificate by default."""

import ssl
from pathlib import Path

from arc import UsageError


def verifying(home: Path, ca_file: str) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=home / Path(ca_file).expanduser() if ca_file else None)
    except OSError as error:
        raise UsageError(f"[skills.email] ca_file: can't use {ca_file} ({error}); give a PEM file.") from None
