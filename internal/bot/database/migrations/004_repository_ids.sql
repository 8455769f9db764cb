-- Rows belong to a repository by GitHub's ID for it. The column repo is only the name that it had at the time.
-- The rows that exist get their IDs in repositoryids.go. A row whose ID cannot be known keeps 0, which no repository has.
ALTER TABLE deliveries ADD COLUMN repo_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN repo_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE spend ADD COLUMN repo_id BIGINT NOT NULL DEFAULT 0;

DROP INDEX deliveries_in_line;
DROP INDEX runs_open;
DROP INDEX runs_of_task;
DROP INDEX runs_listed;
DROP INDEX runs_listed_by_status;
DROP INDEX spend_charted;
DROP INDEX schedule_tasks_by_name;

CREATE INDEX deliveries_in_line ON deliveries (repo_id, thread) WHERE payload IS NOT NULL;
CREATE INDEX runs_open ON runs (repo_id, thread, asked_at, arrival) WHERE ended_at IS NULL;
CREATE INDEX runs_of_task ON runs (repo_id, task, seq) WHERE task <> '';
CREATE INDEX runs_listed ON runs (repo_id, seq);
CREATE INDEX runs_listed_by_status ON runs (repo_id, status, seq);
CREATE INDEX spend_charted ON spend (repo_id, day, cost_usd);
