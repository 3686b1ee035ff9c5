"""BIP-137 message signatures."""

import re
from base64 import b64decode
from contextlib import suppress
from hashlib import sha256

from embit import compact, script
from embit.ec import PrivateKey
from embit.networks import NETWORKS

from arc import UsageError

from . import curve

# The header byte is one of these plus the recovery id. A verifier takes the kind of address from it.
UNCOMPRESSED, COMPRESSED, NESTED_SEGWIT, NATIVE_SEGWIT = 27, 31, 35, 39


def framed(prefix: bytes, message: str) -> bytes:
    try:
        data = message.encode()
    except UnicodeEncodeError:
        raise UsageError("The message is not valid UTF-8; convert it first.") from None
    return prefix + bytes(compact.to_bytes(len(data))) + data


def _digest(message: str) -> bytes:
    return sha256(sha256(framed(b"\x18Bitcoin Signed Message:\n", message)).digest()).digest()


def sign(key: PrivateKey, message: str) -> bytes:
    """Header, r and s, for the key's bc1q address."""
    signature = curve.sign(key, _digest(message))
    return bytes([NATIVE_SEGWIT + signature[64]]) + signature[:64]


def verify(message: str, written: str, address: str) -> bool:
    """Whether `address` made this signature, which is in hex or base64."""
    signature, digest = _decoded(written.strip()), _digest(message)
    recovery = (signature[0] - UNCOMPRESSED) % 4
    kind = signature[0] - recovery
    key = curve.recover(signature[1:] + bytes([recovery]), digest, compressed=kind != UNCOMPRESSED)
    if key is None:
        return False
    locking = script.p2pkh(key) if kind < NESTED_SEGWIT else script.p2wpkh(key)
    if kind == NESTED_SEGWIT:
        locking = script.p2sh(locking)
    wanted = address.lower() if kind == NATIVE_SEGWIT else address
    return any(locking.address(NETWORKS[name]) == wanted for name in ("main", "test"))


def _decoded(written: str) -> bytes:
    with suppress(ValueError):
        is_hex = re.fullmatch(r"[0-9a-fA-F]{130}", written)
        signature = bytes.fromhex(written) if is_hex else b64decode(written, validate=True)
        if len(signature) == 65 and UNCOMPRESSED <= signature[0] < NATIVE_SEGWIT + 4:
            return signature
    raise UsageError("That is not a BIP-137 signature: 65 bytes, in hex or base64. BIP-322 is not supported.")
