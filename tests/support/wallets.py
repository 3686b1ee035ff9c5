"""The wallet's commands, in this process."""

import json

from tests.support.aibtc_server import PHRASE
from tests.support.skill_runs import invoke

WALLET = ("skills", "run", "--name", "wallet", "--")


def wallet(home, *words, code=0, task=None):
    """Its JSON, which it prints on failure too."""
    exit_code, output, _ = invoke(home, "wallet", words, task, {("wallet", "mnemonic"): PHRASE})
    assert exit_code == code, output
    return json.loads(output)
