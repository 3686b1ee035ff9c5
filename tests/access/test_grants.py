"""Spending a grant, and giving a use back."""

import pytest

from arc.access import grants
from arc.caller import DISPATCHER
from arc.errors import DeniedError, NotFoundError


@pytest.fixture
def app(home):
    with home.app() as app:
        yield app.acting_as(DISPATCHER)


def test_a_grant_covers_its_own_scope_up_to_its_amount(home, app):
    home.arc("grants", "issue", "pay:usd", "--to", "dispatcher", "--max-amount", 100)
    limit = grants.get(app, 1).max_amount
    for scope, amount in [("pay:usd", limit + 1), ("pay:usdt", 1), ("send:usd", 1)]:
        with pytest.raises(DeniedError, match="Paying needs a grant"):
            grants.require(app, scope, "Paying", amount)
    assert grants.require(app, "pay:usd", "Paying", limit).state == "issued"
    grants.refund(app, 1, "Not paid")
    assert grants.get(app, 1).uses_remaining is None
    with pytest.raises(NotFoundError):
        grants.spend(app, 2, "Paying")


def test_a_grant_whose_time_is_over_is_not_spent_though_no_tick_has_noticed(home, app):
    home.arc("grants", "issue", "shell", "--to", "dispatcher", "--expires", "1h", now="2020-01-01T00:00:00Z")
    assert grants.get(app, 1).state == "issued"
    with pytest.raises(DeniedError, match="expired at 2020"):
        grants.spend(app, 1, "A command")


@pytest.mark.parametrize(
    "ending", ["UPDATE grants SET state = 'revoked'", "UPDATE grants SET expires_at = '2020-01-01T00:00:00Z'"]
)
def test_a_refund_revives_no_grant_that_has_ended_meanwhile(home, app, ending):
    home.arc("grants", "issue", "shell", "--to", "dispatcher", "--uses", 1)
    grants.require(app, "shell", "A command")
    home.sql(ending)
    grants.refund(app, 1, "It did not start")
    assert grants.get(app, 1).uses_remaining == 0 and grants.get(app, 1).state != "issued"
