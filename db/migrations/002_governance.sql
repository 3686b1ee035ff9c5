-- Whom a task is addressed to, who reviews it, and what its approval pays.
ALTER TABLE tasks ADD COLUMN agent TEXT;
ALTER TABLE tasks ADD COLUMN squad TEXT;
ALTER TABLE tasks ADD COLUMN reviewer TEXT;
ALTER TABLE tasks ADD COLUMN reward BIGINT;
ALTER TABLE tasks ADD COLUMN currency TEXT;
-- A model's review is a task of its own; these two point at each other.
ALTER TABLE tasks ADD COLUMN review_of BIGINT;
ALTER TABLE tasks ADD COLUMN review_task BIGINT;
-- Set while an approval merges, so that it is finished after a crash.
ALTER TABLE tasks ADD COLUMN approver TEXT;
ALTER TABLE tasks ADD COLUMN approver_process TEXT;
-- When it entered its status, and the last sign of life in it.
ALTER TABLE tasks ADD COLUMN entered_at TEXT;
ALTER TABLE tasks ADD COLUMN checkpoint_at TEXT;
-- The grant that gave its latest run a shell.
ALTER TABLE tasks ADD COLUMN shell_grant BIGINT;

CREATE TABLE agents (
    name TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    identity TEXT,
    public_key TEXT,
    challenge TEXT,
    verified_by TEXT,
    squad TEXT,
    role TEXT,
    -- The dispatcher runs a hosted agent's tasks, with this SOUL file, these skills and this model.
    hosted INTEGER NOT NULL DEFAULT 0,
    soul TEXT,
    skills TEXT NOT NULL DEFAULT '[]',
    model TEXT,
    created_at TEXT NOT NULL
);

CREATE TABLE grants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    -- An agent's name, dispatcher, task:N, role:NAME or squad:NAME.
    holder TEXT NOT NULL,
    state TEXT NOT NULL,
    uses_remaining BIGINT CHECK (uses_remaining >= 0),
    max_amount BIGINT,
    expires_at TEXT,
    last_used_at TEXT,
    created_at TEXT NOT NULL
);
CREATE INDEX grants_held ON grants (holder, state);
CREATE INDEX grants_expiry ON grants (state, expires_at);

CREATE TABLE transactions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    payer TEXT NOT NULL,
    payee TEXT NOT NULL,
    amount BIGINT NOT NULL CHECK (amount > 0),
    currency TEXT NOT NULL,
    state TEXT NOT NULL,
    requires_witness INTEGER NOT NULL,
    witness TEXT,
    proposer TEXT NOT NULL,
    reason TEXT NOT NULL,
    -- Why it was rejected or reversed, and by whom if no rule did it.
    refusal TEXT,
    refused_by TEXT,
    task_id BIGINT,
    grant_id BIGINT,
    -- Its key in the outbox, if settling it is an outside effect.
    effect TEXT,
    -- The day of its commit, in the home's zone.
    day TEXT,
    created_at TEXT NOT NULL,
    CHECK (requires_witness = 0 OR witness IS NOT NULL OR state NOT IN ('witnessed', 'committed', 'settled'))
);
CREATE INDEX transactions_state ON transactions (state, id);
CREATE INDEX transactions_day ON transactions (payer, currency, day);
CREATE INDEX transactions_effect ON transactions (effect) WHERE effect IS NOT NULL;

-- Each commit adds two rows that sum to zero. A balance is the sum of an account's rows.
CREATE TABLE ledger_entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    transaction_id BIGINT NOT NULL REFERENCES transactions (id),
    account TEXT NOT NULL,
    currency TEXT NOT NULL,
    amount BIGINT NOT NULL
);
CREATE INDEX ledger_balances ON ledger_entries (account, currency, amount);
CREATE TRIGGER ledger_no_update BEFORE UPDATE ON ledger_entries
    BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER ledger_no_delete BEFORE DELETE ON ledger_entries
    BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
