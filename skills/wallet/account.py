"""The first account of a BIP-39 phrase: its keys and addresses."""

import unicodedata

from embit import bip32, bip39, script
from embit.networks import NETWORKS

from arc import UsageError

from . import bitcoin, stacks
from .networks import Network


def seed(phrase: str, passphrase: str = "") -> bytes:
    words = " ".join(unicodedata.normalize("NFKD", phrase).lower().split())
    if not bip39.mnemonic_is_valid(words):
        # The library's own message would quote a word of it.
        raise UsageError(
            "The stored phrase is not 12 to 24 English BIP-39 words with a valid checksum. "
            "Store it again: arc creds set --service wallet --key mnemonic"
        )
    return bytes(bip39.mnemonic_to_seed(words, unicodedata.normalize("NFKD", passphrase)))


class Account:
    def __init__(self, network: Network, phrase: str, passphrase: str = "") -> None:
        root = bip32.HDKey.from_seed(seed(phrase, passphrase))
        segwit, taproot = (root.derive(f"m/{kind}h/{network.coin_type}h/0h/0/0").key for kind in (84, 86))
        self.network = network
        self._bitcoin_key = segwit
        self._stacks_key = root.derive("m/44h/5757h/0h/0/0").key
        self.btc_address: str = script.p2wpkh(segwit.get_public_key()).address(NETWORKS[network.bitcoin])
        self.taproot_address: str = script.p2tr(taproot.get_public_key()).address(NETWORKS[network.bitcoin])
        self.stx_address = str(stacks.Address.of(self._stacks_key, network))

    def sign_bitcoin(self, message: str) -> bytes:
        return bitcoin.sign(self._bitcoin_key, message)

    def sign_stacks(self, message: str) -> bytes:
        return stacks.sign_message(self._stacks_key, message)

    def sign_transfer(self, contract: str, payee: str, amount: int, nonce: int) -> bytes:
        return stacks.sponsored_transfer(self._stacks_key, self.network, contract, payee, amount, nonce)
