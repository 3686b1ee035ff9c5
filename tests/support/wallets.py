"""The wallet's commands in this process: the real code and store, without a start-up each."""

import json
from datetime import UTC

from click.testing import CliRunner

from arc import ArcError, Context
from arc.caller import Caller
from arc.extensions.loading import load_from_skill
from tests.support.aibtc_server import PHRASE

WALLET = ("skills", "run", "--name", "wallet", "--")


def wallet(home, *words, code=0, task=None):
    """`task`, as JSON: call as a run of that task instead."""
    with home.app() as app:
        if task:
            app = app.acting_as(
                Caller(f"run:{task['id']}", "run", task["id"], None, task["untrusted"], "wallet")
            )
        app.limit_secrets({("wallet", "mnemonic"): PHRASE})
        ctx = Context("wallet", home.root, dict(app.settings.skill("wallet")), UTC, state={}, app=app)
        done = CliRunner().invoke(
            load_from_skill(app.home, "wallet", "cli").cli, list(map(str, words)), obj=ctx
        )
    if done.exception and not isinstance(done.exception, ArcError):
        raise done.exception
    assert (done.exception.exit_code if done.exception else 0) == code, done.output
    return json.loads(done.stdout)
