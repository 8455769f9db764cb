-- Written for PostgreSQL; package database swaps the few words that SQLite spells otherwise.

-- A job that a worker has in hand is its own until held_until.
CREATE TABLE leases (
    job        BIGINT PRIMARY KEY,
    held_until BIGINT NOT NULL
);

CREATE TABLE deliveries (
    seq          BIGSERIAL PRIMARY KEY,
    guid         TEXT NOT NULL UNIQUE,
    digest       BYTEA NOT NULL UNIQUE, -- of the payload: the signature does not cover the GUID
    run          TEXT NOT NULL,         -- the ID of the run or the answer that it may lead to
    installation BIGINT NOT NULL,
    repo         TEXT NOT NULL,
    thread       INTEGER NOT NULL,      -- 0 for a button
    asked_at     BIGINT NOT NULL,       -- by GitHub's clock
    event        TEXT NOT NULL,
    payload      BYTEA,                 -- NULL once settled
    holds_place  BOOLEAN NOT NULL DEFAULT TRUE, -- the thread's later runs wait for it
    cancelled_by TEXT NOT NULL DEFAULT '',
    received_at  BIGINT NOT NULL
);
CREATE INDEX deliveries_in_line ON deliveries (repo, thread) WHERE payload IS NOT NULL;
CREATE INDEX deliveries_by_age ON deliveries (received_at);

CREATE TABLE runs (
    seq          BIGSERIAL PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    delivery     TEXT NOT NULL,
    installation BIGINT NOT NULL,
    repo         TEXT NOT NULL,
    thread       INTEGER NOT NULL,
    asked_at     BIGINT NOT NULL,       -- with arrival, its place on the thread
    arrival      BIGINT NOT NULL,
    event        TEXT NOT NULL,
    payload      BYTEA NOT NULL,
    actor        TEXT NOT NULL,
    actor_id     BIGINT NOT NULL,
    actor_is_bot BOOLEAN NOT NULL,
    state        TEXT NOT NULL,         -- waiting, ready, running, ended
    attempt      INTEGER NOT NULL DEFAULT 0, -- the fencing number
    cancelled_by TEXT NOT NULL DEFAULT '',
    check_run    BIGINT NOT NULL DEFAULT 0,
    checkpoint   BYTEA,
    patch        BYTEA,
    status       TEXT NOT NULL DEFAULT '',
    outcome      TEXT NOT NULL DEFAULT '{}', -- JSON
    created_at   BIGINT NOT NULL,
    started_at   BIGINT,
    ended_at     BIGINT
);
CREATE INDEX runs_open ON runs (repo, thread, asked_at, arrival) WHERE ended_at IS NULL;
CREATE INDEX runs_by_age ON runs (ended_at) WHERE ended_at IS NOT NULL;

-- Every attempt's spend counts, whether or not it was the one to finish.
CREATE TABLE spend (
    run      TEXT NOT NULL,
    attempt  INTEGER NOT NULL,
    day      BIGINT NOT NULL, -- days since 1970 in UTC, when the attempt first spent
    owner    TEXT NOT NULL,
    repo     TEXT NOT NULL,
    cost_usd DOUBLE PRECISION NOT NULL,
    tokens   BIGINT NOT NULL,
    PRIMARY KEY (run, attempt)
);
CREATE INDEX spend_by_day ON spend (day, owner);

-- Periodic work that one replica does for all.
CREATE TABLE chores (
    name     TEXT PRIMARY KEY,
    begun_at BIGINT NOT NULL,
    done_at  BIGINT NOT NULL DEFAULT 0 -- when the last successful turn began
);
