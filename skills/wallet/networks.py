"""What differs between the main and the test network."""

from typing import NamedTuple


class Network(NamedTuple):
    name: str
    bitcoin: str  # embit's name for it
    coin_type: int
    chain_id: int
    transaction_version: int
    address_versions: tuple[int, int]  # of one key, of several
    sbtc_contract: str
    stacks_api_url: str

    @property
    def caip2(self) -> str:
        return f"stacks:{self.chain_id}"


NETWORKS = {
    "mainnet": Network(
        name="mainnet",
        bitcoin="main",
        coin_type=0,
        chain_id=1,
        transaction_version=0x00,
        address_versions=(22, 20),
        sbtc_contract="SM3VDXK3WZZSA84XXFKAFAF15NNZX32CTSG82JFQ4.sbtc-token",
        stacks_api_url="https://api.hiro.so",
    ),
    "testnet": Network(
        name="testnet",
        bitcoin="test",
        coin_type=1,
        chain_id=0x80000000,
        transaction_version=0x80,
        address_versions=(26, 21),
        sbtc_contract="ST1F7QA2MDF17S807EPA36TSS8AMEFY4KA9TVGWXT.sbtc-token",
        stacks_api_url="https://api.testnet.hiro.so",
    ),
}
