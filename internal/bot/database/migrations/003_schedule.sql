-- Times here are by the scheduler's clock, not the database's.

-- An installation whose repositories the scheduler follows.
CREATE TABLE schedule_installations (
    id          BIGINT PRIMARY KEY,
    owner       TEXT NOT NULL,
    shared_node TEXT NOT NULL DEFAULT '',  -- the node ID of its .github repository
    read_all_at BIGINT NOT NULL DEFAULT 0, -- when all its repositories are to be read again
    not_before  BIGINT NOT NULL DEFAULT 0, -- until then a look is under way, or it rests after one
    look        TEXT NOT NULL DEFAULT '',  -- the ID of the latest look, which alone may write
    failures    INTEGER NOT NULL DEFAULT 0 -- of looks, in a row
);

-- What a webhook says has changed, until a look has read it.
CREATE TABLE schedule_marks (
    installation BIGINT NOT NULL,
    node         TEXT NOT NULL, -- a repository's node ID, or '' for all
    mark         TEXT NOT NULL, -- new each time, so that one made during a look outlasts it
    PRIMARY KEY (installation, node)
);

CREATE TABLE schedule_tasks (
    repo_id      BIGINT NOT NULL,
    task_key     TEXT NOT NULL, -- the name in lower case; '' for a row that only reports a broken file
    task         TEXT NOT NULL,
    installation BIGINT NOT NULL,
    node         TEXT NOT NULL,
    repo         TEXT NOT NULL,
    shared       BOOLEAN NOT NULL,
    cron         TEXT NOT NULL,
    zone         TEXT NOT NULL,
    problem      TEXT NOT NULL, -- unless it is '', the task does not run
    due_at       BIGINT NOT NULL,
    start_at     BIGINT NOT NULL, -- due_at, and the repository's delay
    last_due_at  BIGINT NOT NULL DEFAULT 0,
    started_at   BIGINT NOT NULL DEFAULT 0,
    look         TEXT NOT NULL, -- the last that saw it
    PRIMARY KEY (repo_id, task_key)
);
CREATE INDEX schedule_tasks_by_start ON schedule_tasks (start_at) WHERE problem = '';
CREATE INDEX schedule_tasks_by_node ON schedule_tasks (installation, node);
CREATE INDEX schedule_tasks_by_name ON schedule_tasks (lower(repo));
