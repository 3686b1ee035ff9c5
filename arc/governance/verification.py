"""The ways to check an agent's claim: a signed challenge, the owner's command, or the owner's word."""

import base64
import json
from contextlib import suppress
from typing import TYPE_CHECKING

from arc.app import App
from arc.errors import DeniedError, UsageError
from arc.governance import hooks
from arc.store.agents import Agent

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def check(app: App, agent: Agent, signature: str) -> tuple[str, str | None]:
    """The method that was used, and why the claim failed, if it did. Each check that applies must pass."""
    methods, command = [], app.settings.governance.verify_command
    if signature:
        if not (agent.public_key and agent.challenge):
            raise UsageError(
                f"{agent.name} claimed no public key, so there is nothing to check a signature with."
            )
        if not _is_signed(agent.public_key, agent.challenge, signature):
            return "signature", "The signature does not match the challenge and the claimed key."
        methods.append("signature")
    if command:
        done = hooks.run(app, command, json.dumps({**agent.to_json(), "signed": bool(signature)}))
        if done.code:
            return "command", f"governance.verify_command refused the claim: {done.output or done.code}."
        methods.append("command")
    if not methods and app.caller.kind != "owner":
        raise DeniedError(
            "Give --signature, your challenge signed with your key, or ask the owner to verify you."
        )
    return " and ".join(methods) or "the owner's word", None


def _decoded(text: str, length: int) -> bytes:
    text = "".join(text.split())
    with suppress(ValueError):
        return bytes.fromhex(text) if len(text) == 2 * length else base64.b64decode(text, validate=True)
    return b""


def load_key(text: str) -> "Ed25519PublicKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    for load in (serialization.load_pem_public_key, serialization.load_ssh_public_key):
        with suppress(ValueError, UnsupportedAlgorithm):
            if isinstance(key := load(text.strip().encode()), Ed25519PublicKey):
                return key
    if len(raw := _decoded(text, 32)) != 32:
        raise UsageError("--public-key takes an Ed25519 key: PEM, OpenSSH, or its 32 bytes in hex or base64.")
    return Ed25519PublicKey.from_public_bytes(raw)


def _is_signed(public_key: str, challenge: str, signature: str) -> bool:
    from cryptography.exceptions import InvalidSignature

    try:
        load_key(public_key).verify(_decoded(signature, 64), challenge.encode())
    except InvalidSignature:
        return False
    return True
