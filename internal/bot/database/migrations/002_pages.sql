-- A run may now also be in the state 'held', in which it waits for a person.
ALTER TABLE runs ADD COLUMN held_attempt INTEGER NOT NULL DEFAULT 0; -- the attempt that held it
ALTER TABLE runs ADD COLUMN held_since BIGINT;                       -- by GitHub's clock, like asked_at
ALTER TABLE runs ADD COLUMN held_until BIGINT;
ALTER TABLE runs ADD COLUMN approved_by TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_held ON runs (held_until) WHERE state = 'held';

-- A scheduled run has a task, and 0 for its thread.
ALTER TABLE runs ADD COLUMN task TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_of_task ON runs (repo, task, seq) WHERE task <> '';

CREATE INDEX runs_listed ON runs (repo, seq);
CREATE INDEX runs_listed_by_status ON runs (repo, status, seq);
CREATE INDEX spend_charted ON spend (repo, day, cost_usd);

-- A run's log, over all its attempts, in parts that hold whole lines.
CREATE TABLE logs (
    run        BIGINT NOT NULL, -- its seq
    start      BIGINT NOT NULL, -- in bytes from the log's beginning
    step       TEXT NOT NULL,   -- the phase that begins with this part, or ''
    written_at BIGINT NOT NULL,
    data       BYTEA NOT NULL,
    PRIMARY KEY (run, start)
);
CREATE INDEX logs_steps ON logs (run, start) WHERE step <> '';

-- The files that a run leaves for its page, in parts of one size.
CREATE TABLE artifacts (
    run   BIGINT NOT NULL,
    name  TEXT NOT NULL,
    start BIGINT NOT NULL,
    data  BYTEA NOT NULL,
    PRIMARY KEY (run, name, start)
);
