"""The ledger: limits, witnesses and settlement."""

import sqlite3

import pytest

from arc.errors import ArcError, DeniedError, InvalidTransitionError, UsageError
from arc.governance import agents, ledger, payments
from arc.settings import Settings
from tests.governance.race import race


@pytest.fixture
def ann(office):
    """An agent with 100 credits, beside bob and cy who have none."""
    found = [office.hire(name) for name in ("ann", "bob", "cy")]
    ledger.mint(office.owner, 100, to="ann")
    return found[0]


def transfer(payer, amount, **terms):
    return ledger.propose(payer, "transfer", amount, payee="bob", **terms)


def test_each_kind_is_two_entries_that_nothing_can_change(office, home, ann):
    transfer(ann, 30)
    ledger.propose(office.owner, "slash", 20, payer="ann")
    ledger.propose(office.owner, "payout", 5, "CREDITS", payee="cy")
    assert office.balances() == {"ann": 50, "bob": 30, "cy": 5, "treasury": 15}
    assert (
        home.sql("SELECT COUNT(*), SUM(amount) FROM ledger_entries GROUP BY transaction_id") == [(2, 0)] * 4
    )
    assert "has 0 usd" in transfer(ann, 1, currency="usd").refusal
    for amount in (0, -1, 1.5, "ten", True, 10**19):
        with pytest.raises(UsageError):
            transfer(ann, amount)
    for statement in ("UPDATE ledger_entries SET amount = 1", "DELETE FROM ledger_entries"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            home.sql(statement)


def test_nothing_is_committed_without_its_witness(office, home, ann):
    office.configure(ledger={"witness_over": {"credits": 10}, "witnesses": ["ann", "bob", "cy"]})
    office.hire("di")
    assert transfer(office.agent("ann"), 10).state == "settled"
    tx = transfer(office.agent("ann"), 11)
    (alert,) = office.enforce()
    assert alert.endswith("These agents may too: cy.")
    assert f"arc ledger witness {tx.id}" in office.arc("cy", "ledger", "balance").stderr
    for command in (ledger.commit, payments.settle):
        with pytest.raises(InvalidTransitionError, match="pending_witness"):
            command(office.owner, tx.id)
    with pytest.raises(sqlite3.IntegrityError):
        home.sql("UPDATE transactions SET state = 'committed' WHERE id = ?", tx.id)
    agents.decide(office.owner, "ann", "suspend")
    with pytest.raises(DeniedError, match="the owner decides"):
        ledger.witness(office.agent("cy"), tx.id)
    agents.decide(office.owner, "ann", "reactivate")
    for name, said in [("ann", "neither party"), ("bob", "neither party"), ("di", "does not list")]:
        with pytest.raises(DeniedError, match=said):
            ledger.witness(office.agent(name), tx.id)
    assert ledger.witness(office.agent("cy"), tx.id).state == "settled" and office.balances()["bob"] == 21


def test_the_daily_limit_is_checked_again_at_commit_and_counts_the_homes_day(office, ann):
    with pytest.raises(UsageError, match="transfers"):
        Settings({"ledger": {"daily_limit": {"transfers:credits": 40}}})
    office.configure(timezone="Asia/Tokyo", ledger={"daily_limit": {"transfer:credits": 40}})
    ann = office.agent("ann")
    waiting = transfer(ann, 30, witnessed=True)
    transfer(ann, 20)
    assert "Daily limit" in ledger.witness(office.owner, waiting.id).refusal
    office.wait(hours=5, minutes=59)
    assert "Daily limit" in transfer(ann, 21).refusal
    office.wait(minutes=1)
    assert transfer(ann, 40).state == "settled" and office.balances() == {"ann": 40, "bob": 60}


def test_commits_at_once_never_overdraw(office, ann):
    waiting = [transfer(ann, 40, witnessed=True).id for _ in range(5)]
    assert sorted(race(office.home, [("ledger", "witness", each) for each in waiting])) == [0, 0, 1, 1, 1]
    assert office.balances() == {"ann": 20, "bob": 80}


@pytest.mark.parametrize("went_out", [True, False])
def test_settlement_survives_a_crash_and_never_pays_twice(office, home, ann, went_out):
    crash = (
        f"[ -e ../crashed ] || {{ touch ../crashed; {'echo >> ../paid;' * went_out} kill -9 $PPID; exit; }}"
    )
    office.configure(ledger={"settle": {"credits": f"{crash}; echo >> ../paid"}})
    office.arc("ann", "ledger", "propose", "transfer", 30, "--to", "bob", code=-9)
    home.arc("tick")
    (alert,) = office.enforce(days=1)
    assert "arc outbox resolve ledger:2" in alert and ledger.get(office.owner, 2).state == "committed"
    for command in (payments.settle, ledger.reject):
        with pytest.raises(ArcError, match="may have"):
            command(office.owner, 2)
    home.arc("outbox", "resolve", "ledger:2", "--sent" if went_out else "--not-sent")
    office.enforce(hours=2)
    assert (
        payments.settle(office.owner, 2).state == ledger.listing(office.owner, None, 1)[0].state == "settled"
    )
    assert (home.outside / "paid").read_text() == "\n" and office.balances() == {"ann": 70, "bob": 30}


def test_a_refused_settlement_is_tried_hourly_and_can_be_reversed(office, home, ann):
    office.configure(ledger={"settle": {"credits": "echo >> ../tries; [ -e ../open ] || exit 75"}})
    kept, taken_back = (transfer(office.agent("ann"), amount).id for amount in (10, 20))
    assert len(office.enforce()) == 2 and office.enforce(minutes=59) == []
    assert ledger.reject(office.owner, taken_back).state == "reversed"
    (home.outside / "open").touch()
    office.enforce(minutes=1)
    assert ledger.get(office.owner, kept).state == "settled" and office.balances() == {"ann": 90, "bob": 10}
    assert (home.outside / "tries").read_text() == "\n" * 3
