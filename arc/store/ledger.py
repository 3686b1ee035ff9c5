"""Transactions, and the entries that they write when they are committed."""

from typing import NamedTuple

from arc import clock
from arc.store.database import Database, Row


class Transaction(NamedTuple):
    id: int
    kind: str
    payer: str
    payee: str
    amount: int
    currency: str
    state: str
    requires_witness: bool
    witness: str | None
    proposer: str
    reason: str
    refusal: str | None
    refused_by: str | None
    task_id: int | None
    grant_id: int | None
    effect: str | None
    day: str | None
    created_at: str

    @property
    def terms(self) -> str:
        return f"{self.kind} of {self.amount} {self.currency} from {self.payer} to {self.payee}"


def _select(db: Database, rest: str, *values: object) -> list[Transaction]:
    rows = db.all(f"SELECT t.* FROM transactions t {rest}", *values)
    return [Transaction(**{**row, "requires_witness": bool(row["requires_witness"])}) for row in rows]


def insert(db: Database, **values: object) -> int:
    return int(db.insert("transactions", {**values, "created_at": clock.stamp()}))


def update(db: Database, tx_id: int, **values: object) -> None:
    db.update("transactions", values, id=tx_id)


def get(db: Database, tx_id: int) -> Transaction | None:
    return next(iter(_select(db, "WHERE id = ?", tx_id)), None) if 0 < tx_id < 2**63 else None


def latest_with_effect(db: Database, key: str) -> Transaction | None:
    return next(iter(_select(db, "WHERE effect = ? ORDER BY id DESC LIMIT 1", key)), None)


def newest(db: Database, limit: int, state: str | None = None) -> list[Transaction]:
    if state is None:
        return _select(db, "ORDER BY id DESC LIMIT ?", limit)
    return _select(db, "WHERE state = ? ORDER BY id DESC LIMIT ?", state, limit)


def to_settle(db: Database, refused_before: str) -> list[Transaction]:
    """Committed ones that have gone out, or that Arc can send by itself: never tried, or refused a while ago."""
    rest = """LEFT JOIN outbox o ON o.key = t.effect WHERE t.state = 'committed' AND (o.state = 'sent'
        OR (t.kind <> 'payment' AND (o.key IS NULL OR (o.state = 'unsent' AND o.changed_at <= ?))))"""
    return _select(db, f"{rest} ORDER BY t.id", refused_before)


def post(db: Database, tx: Transaction, source: str, target: str) -> None:
    for account, amount in ((source, -tx.amount), (target, tx.amount)):
        row = {"transaction_id": tx.id, "account": account, "currency": tx.currency, "amount": amount}
        db.insert("ledger_entries", row)


def balance(db: Database, account: str, currency: str) -> int:
    sql = "SELECT SUM(amount) FROM ledger_entries WHERE account = ? AND currency = ?"
    return int(db.value(sql, account, currency) or 0)


def balances(db: Database) -> list[Row]:
    return db.all(
        "SELECT account, currency, SUM(amount) AS balance FROM ledger_entries "
        "GROUP BY account, currency ORDER BY account, currency"
    )


def currencies(db: Database) -> list[str]:
    return [
        row["currency"] for row in db.all("SELECT DISTINCT currency FROM transactions WHERE payer = 'mint'")
    ]


def paid_on(db: Database, payer: str, currency: str, day: str) -> dict[str, int]:
    """By kind of transaction."""
    sql = """SELECT kind, SUM(amount) AS total FROM transactions
        WHERE payer = ? AND currency = ? AND day = ? AND state <> 'reversed' GROUP BY kind"""
    return {row["kind"]: int(row["total"]) for row in db.all(sql, payer, currency, day)}
