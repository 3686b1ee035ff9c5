-- Times are stamps (2026-03-01T09:00:00.000Z), flags are 0 or 1, lists and maps are JSON text.

CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    skills TEXT NOT NULL DEFAULT '[]',
    priority INTEGER NOT NULL DEFAULT 5 CHECK (priority BETWEEN 1 AND 10),
    status TEXT NOT NULL DEFAULT 'pending',
    source TEXT NOT NULL,
    dedup_key TEXT,
    created_by TEXT NOT NULL,
    assignee TEXT,
    -- Lineage. depth counts the generations that runs added; sensor is the one behind the whole family.
    parent_id BIGINT,
    root_id BIGINT,
    depth INTEGER NOT NULL DEFAULT 0,
    sensor TEXT,
    scheduled_for TEXT,
    backing_off INTEGER NOT NULL DEFAULT 0,
    expires_at TEXT,
    script TEXT,
    check_command TEXT,
    -- The script or check is the model's, so it runs in the sandbox.
    sandboxed INTEGER NOT NULL DEFAULT 0,
    review INTEGER NOT NULL DEFAULT 0,
    model TEXT,
    template TEXT,
    untrusted INTEGER NOT NULL DEFAULT 0,
    reply_to TEXT,
    workdir TEXT,
    notify INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    changed_at TEXT NOT NULL,
    started_at TEXT,
    completed_at TEXT,
    result_summary TEXT,
    result_detail TEXT,
    -- cost_usd sums what is known; unpriced says that some of the cost is not.
    cost_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    unpriced INTEGER NOT NULL DEFAULT 0,
    tokens_in BIGINT NOT NULL DEFAULT 0,
    tokens_out BIGINT NOT NULL DEFAULT 0,
    attempt_count INTEGER NOT NULL DEFAULT 0,
    -- What had been used when the owner last gave the task a fresh allowance.
    attempts_before INTEGER NOT NULL DEFAULT 0,
    spent_before_usd DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX tasks_queue ON tasks (status, priority, id);
CREATE INDEX tasks_scripts ON tasks (priority, id) WHERE status = 'pending' AND script IS NOT NULL;
CREATE INDEX tasks_source ON tasks (source, status);
CREATE INDEX tasks_parent ON tasks (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX tasks_root ON tasks (root_id) WHERE root_id IS NOT NULL;
CREATE INDEX tasks_completed ON tasks (completed_at) WHERE completed_at IS NOT NULL;
CREATE INDEX tasks_expiry ON tasks (status, expires_at) WHERE expires_at IS NOT NULL;
CREATE UNIQUE INDEX tasks_dedup ON tasks (dedup_key)
    WHERE dedup_key IS NOT NULL AND status IN ('pending', 'claimed', 'active', 'review', 'blocked');

CREATE TABLE task_dependencies (
    task_id BIGINT NOT NULL REFERENCES tasks (id),
    after_id BIGINT NOT NULL REFERENCES tasks (id),
    PRIMARY KEY (task_id, after_id)
);
CREATE INDEX task_dependents ON task_dependencies (after_id);

-- One row per run of a task.
CREATE TABLE cycles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id BIGINT NOT NULL,
    backend TEXT NOT NULL,
    model TEXT NOT NULL DEFAULT '',
    -- What crash recovery needs: who ran it, how to find its processes, and the files as they were.
    dispatcher TEXT,
    marker TEXT,
    leader TEXT,
    baseline TEXT,
    started_at TEXT NOT NULL,
    ended_at TEXT,
    outcome TEXT,
    reason TEXT,
    evidence TEXT NOT NULL DEFAULT '[]',
    steps INTEGER NOT NULL DEFAULT 0,
    watch TEXT,
    -- tokens_in includes the cached ones.
    tokens_in BIGINT NOT NULL DEFAULT 0,
    tokens_out BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    unpriced INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX cycles_task ON cycles (task_id);
CREATE INDEX cycles_started ON cycles (started_at);
CREATE INDEX cycles_open ON cycles (task_id) WHERE ended_at IS NULL;

-- Spending per day of the home's zone and per sensor ('' for none), booked as it happens.
CREATE TABLE spend (
    day TEXT NOT NULL,
    sensor TEXT NOT NULL,
    cost_usd DOUBLE PRECISION NOT NULL,
    tokens BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, sensor)
);

CREATE TABLE journal (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    machine TEXT NOT NULL,
    ref TEXT NOT NULL,
    action TEXT NOT NULL,
    actor TEXT NOT NULL,
    from_state TEXT,
    to_state TEXT,
    reason TEXT,
    data TEXT
);
CREATE INDEX journal_subject ON journal (machine, ref, id);
CREATE TRIGGER journal_no_update BEFORE UPDATE ON journal
    BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
CREATE TRIGGER journal_no_delete BEFORE DELETE ON journal
    BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;

CREATE TABLE sensors (
    name TEXT PRIMARY KEY,
    -- Of its files and settings when it was last loaded; another value means that it must be loaded again.
    fingerprint TEXT NOT NULL DEFAULT '',
    schedule TEXT,
    next_due TEXT,
    planned_at TEXT,
    last_slot TEXT,
    last_run TEXT,
    last_result TEXT,
    last_error TEXT,
    failures INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT '{}',
    -- The lease of the process that is running it.
    runner TEXT,
    lease_until TEXT,
    day TEXT,
    queued_today INTEGER NOT NULL DEFAULT 0,
    -- Per source that keeps firing: how many tasks it has made without a break.
    streaks TEXT NOT NULL DEFAULT '{}'
);

-- What a limit or a back-off keeps outside the queue.
CREATE TABLE held_tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sensor TEXT NOT NULL,
    source TEXT NOT NULL,
    once INTEGER NOT NULL,
    draft TEXT NOT NULL,
    UNIQUE (sensor, source)
);

-- scope is queue, outbox, or during an outage backend:model or backend:fallback.
CREATE TABLE pauses (
    scope TEXT PRIMARY KEY,
    reason TEXT NOT NULL,
    paused_at TEXT NOT NULL,
    resume_at TEXT,
    failures INTEGER NOT NULL DEFAULT 0
);

-- Messages for the owner. One with an open_cause is an alert that still stands.
CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    open_cause TEXT UNIQUE,
    text TEXT NOT NULL,
    created_at TEXT NOT NULL,
    next_try TEXT,
    tries INTEGER NOT NULL DEFAULT 0,
    sent_at TEXT
);
CREATE INDEX notices_unsent ON notices (id) WHERE next_try IS NOT NULL;

-- Outside effects, recorded before they are sent.
CREATE TABLE outbox (
    key TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    summary TEXT NOT NULL,
    task_id BIGINT,
    state TEXT NOT NULL,
    sender TEXT,
    result TEXT,
    created_at TEXT NOT NULL,
    changed_at TEXT NOT NULL
);
CREATE INDEX outbox_state ON outbox (state);
CREATE INDEX outbox_task ON outbox (task_id) WHERE task_id IS NOT NULL;

-- What a run changed in one repository, recorded before git is asked to commit it or hold it on a branch.
CREATE TABLE changesets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id BIGINT NOT NULL,
    cycle_id BIGINT NOT NULL,
    -- '' for the home, so that a home can be moved.
    repository TEXT NOT NULL,
    -- NULL to commit; else why it is held on a branch: review, untrusted, broken or proposed.
    hold TEXT,
    message TEXT NOT NULL,
    paths TEXT NOT NULL,
    work TEXT,
    state TEXT NOT NULL,
    sha TEXT,
    note TEXT,
    created_at TEXT NOT NULL
);
CREATE INDEX changesets_task ON changesets (task_id);
CREATE INDEX changesets_state ON changesets (state, id);

-- Code in the home that the model wrote.
CREATE TABLE model_code (
    path TEXT PRIMARY KEY,
    task_id BIGINT NOT NULL,
    approved INTEGER NOT NULL DEFAULT 0
);
