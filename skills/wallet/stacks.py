"""Stacks addresses, message signatures and the one transaction that the wallet makes (SIP-005)."""

import re
import struct
from hashlib import sha256
from typing import NamedTuple, Self

from cryptography.hazmat.primitives import hashes
from embit.ec import PrivateKey
from embit.hashes import hash160

from arc import UsageError, text

from . import curve
from .bitcoin import framed
from .networks import Network

C32 = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
TOKEN_NAME = "sbtc-token"

STANDARD_AUTH, SPONSORED_AUTH = b"\x04", b"\x05"
ANY_ANCHOR = b"\x03"
DENY_OTHER_TRANSFERS = b"\x02"
FUNGIBLE_CONDITION, OF_STANDARD_PRINCIPAL, SENDS_EXACTLY = b"\x01", b"\x02", b"\x01"
CONTRACT_CALL = b"\x02"
CLARITY_UINT, CLARITY_PRINCIPAL, CLARITY_NONE = b"\x01", b"\x05", b"\x09"


class Address(NamedTuple):
    version: int
    key_hash: bytes

    @classmethod
    def of(cls, key: PrivateKey, network: Network) -> Self:
        return cls(network.address_versions[0], hash160(key.sec()))

    @classmethod
    def parse(cls, written: str, network: Network) -> Self:
        if re.fullmatch(f"S[{C32}]{{20,40}}", written):
            number = sum(C32.index(digit) << 5 * place for place, digit in enumerate(written[:1:-1]))
            address = cls(C32.index(written[1]), number.to_bytes(25)[1:21])
            if str(address) == written and address.version in network.address_versions:
                return address
        raise UsageError(
            f"{text.one_line(written, 60)!r} is not a Stacks address on {network.name}; check it for a typo."
        )

    def __bytes__(self) -> bytes:
        return bytes([self.version]) + self.key_hash

    def __str__(self) -> str:
        data = self.key_hash + sha256(sha256(bytes(self)).digest()).digest()[:4]
        number = int.from_bytes(data)
        digits = "".join(C32[number >> shift & 31] for shift in reversed(range(0, number.bit_length(), 5)))
        zeros = len(data) - len(data.lstrip(b"\0"))
        return f"S{C32[self.version]}{'0' * zeros}{digits}"


def message_digest(message: str) -> bytes:
    return sha256(framed(b"\x17Stacks Signed Message:\n", message)).digest()


def sign_message(key: PrivateKey, message: str) -> bytes:
    """r, s and the recovery id."""
    return curve.sign(key, message_digest(message))


def sponsored_transfer(
    key: PrivateKey, network: Network, contract: str, payee: str, amount: int, nonce: int
) -> bytes:
    """A signed sBTC transfer whose fee a sponsor pays. It aborts unless exactly `amount` leaves."""
    sender = Address.of(key, network)
    head = struct.pack(">BI", network.transaction_version, network.chain_id) + SPONSORED_AUTH
    body = _transfer(_contract(contract, network), sender, Address.parse(payee, network), amount)
    initial = _sha512_256(head + _spender(sender.key_hash) + _spender(bytes(20)) + body)
    # The origin signs as a standard authorisation, even of a sponsored transaction.
    signed = curve.sign(key, _sha512_256(initial + STANDARD_AUTH + struct.pack(">QQ", 0, nonce)))
    # The relay replaces the sponsor. Until then it is the empty key, as in the reference library.
    sponsor = _spender(hash160(bytes(33)))
    return head + _spender(sender.key_hash, nonce, signed[64:] + signed[:64]) + sponsor + body


def _spender(key_hash: bytes, nonce: int = 0, signature: bytes = bytes(65)) -> bytes:
    """A spending condition of one compressed key, with no fee."""
    return struct.pack(">B20sQQB65s", 0, key_hash, nonce, 0, 0, signature)


def _transfer(contract: bytes, sender: Address, payee: Address, amount: int) -> bytes:
    condition = [
        FUNGIBLE_CONDITION + OF_STANDARD_PRINCIPAL + bytes(sender),
        contract + _name(TOKEN_NAME),
        SENDS_EXACTLY + amount.to_bytes(8),
    ]
    arguments = [
        CLARITY_UINT + amount.to_bytes(16),
        CLARITY_PRINCIPAL + bytes(sender),
        CLARITY_PRINCIPAL + bytes(payee),
        CLARITY_NONE,
    ]
    call = CONTRACT_CALL + contract + _name("transfer") + _listed(arguments)
    return ANY_ANCHOR + DENY_OTHER_TRANSFERS + _listed([b"".join(condition)]) + call


def _contract(written: str, network: Network) -> bytes:
    address, _, name = written.partition(".")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,127}", name):
        raise UsageError("[skills.wallet] sbtc_contract: write it as ADDRESS.NAME.")
    return bytes(Address.parse(address, network)) + _name(name)


def _name(name: str) -> bytes:
    return bytes([len(name)]) + name.encode()


def _listed(items: list[bytes]) -> bytes:
    return len(items).to_bytes(4) + b"".join(items)


def _sha512_256(data: bytes) -> bytes:
    # hashlib has it only with some builds of OpenSSL.
    digest = hashes.Hash(hashes.SHA512_256())
    digest.update(data)
    return digest.finalize()
