"""Recoverable ECDSA on secp256k1, by the libsecp256k1 that embit brings."""

from contextlib import suppress

from embit.ec import PrivateKey, PublicKey
from embit.util import secp256k1

from arc import ArcError


def sign(key: PrivateKey, digest: bytes) -> bytes:
    """r, low s and the recovery id. The nonce is RFC 6979's; `key.sign` would search for a short r."""
    pair = bytes(secp256k1.ecdsa_signature_serialize_compact(secp256k1.ecdsa_sign(digest, key.secret)))
    # Found by trying, which also checks the signature before it leaves.
    for recovery in range(4):
        signature = pair + bytes([recovery])
        if (signer := recover(signature, digest)) is not None and signer.sec() == key.sec():
            return signature
    raise ArcError("A new signature did not verify; install the wallet extra again.")


def recover(signature: bytes, digest: bytes, *, compressed: bool = True) -> PublicKey | None:
    """The key that made this r, s and recovery id, if any can have."""
    # A TypeError is how embit's fallback in Python meets an r of zero.
    with suppress(ValueError, TypeError):
        parsed = secp256k1.ecdsa_recoverable_signature_parse_compact(signature[:64], signature[64])
        return PublicKey(secp256k1.ecdsa_recover(parsed, digest), compressed)
    return None
