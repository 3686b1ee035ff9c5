-- A root and its descendants are a tree. A path may be used again once its actor has ended.
CREATE TABLE actors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,
    root_id BIGINT,
    parent_id BIGINT,
    token BIGINT,
    -- Where the root's chart is found, and the names that lead from it to this actor's.
    source TEXT NOT NULL,
    lineage TEXT NOT NULL,
    status TEXT NOT NULL,
    snapshot TEXT NOT NULL,
    untrusted INTEGER NOT NULL DEFAULT 0,
    -- Of a root: the messages since its last outside cause, and why and until when the tree can't go on.
    burst BIGINT NOT NULL DEFAULT 0,
    fault TEXT,
    retry_at TEXT,
    created_at TEXT NOT NULL,
    changed_at TEXT NOT NULL
);
CREATE INDEX actors_path ON actors (path, id);
CREATE UNIQUE INDEX actors_live ON actors (path) WHERE status = 'active';
CREATE INDEX actors_children ON actors (parent_id, status);
CREATE INDEX actors_retry ON actors (retry_at) WHERE retry_at IS NOT NULL;

CREATE TABLE actor_mail (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root_id BIGINT NOT NULL,
    actor_id BIGINT NOT NULL,
    sender TEXT NOT NULL,
    event TEXT NOT NULL,
    -- A child's end, which only Arc may report.
    report INTEGER NOT NULL,
    -- The sender's burst, if it is in another tree.
    burst BIGINT,
    at TEXT NOT NULL
);
CREATE INDEX actor_mail_tree ON actor_mail (root_id, id);

CREATE TABLE actor_timers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root_id BIGINT NOT NULL,
    actor_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    event TEXT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    at TEXT NOT NULL,
    UNIQUE (actor_id, name)
);
CREATE INDEX actor_timers_due ON actor_timers (at);
CREATE INDEX actor_timers_tree ON actor_timers (root_id, at, id);

-- Invoked tasks. state is waiting (held back by a limit), queued or over.
CREATE TABLE actor_tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root_id BIGINT NOT NULL,
    actor_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    token BIGINT NOT NULL,
    -- Whether the actor waits while the task is blocked.
    patient INTEGER NOT NULL,
    draft TEXT,
    state TEXT NOT NULL,
    task_id BIGINT,
    day TEXT
);
CREATE INDEX actor_tasks_state ON actor_tasks (state, root_id, id);
CREATE INDEX actor_tasks_actor ON actor_tasks (actor_id, state);
CREATE INDEX actor_tasks_day ON actor_tasks (root_id, day);

CREATE TABLE actor_emits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root_id BIGINT NOT NULL,
    path TEXT NOT NULL,
    event TEXT NOT NULL,
    at TEXT NOT NULL
);
CREATE INDEX actor_emits_tree ON actor_emits (root_id, id);

CREATE TABLE actor_subscriptions (
    path TEXT NOT NULL,
    subscriber_id BIGINT NOT NULL,
    PRIMARY KEY (path, subscriber_id)
);
CREATE INDEX actor_subscribers ON actor_subscriptions (subscriber_id);
