-- What format-1-log and format-1-backup hold. The first has all that follows CHECKPOINT in its log, with every kind of entry.
-- The second is a BACKUP that was taken at the end, and so has it all in its checkpoint.
CREATE STREAM s (k TEXT, x INT, ts BIGINT, WATERMARK FOR ts AS ts) WITH (retention = '100 years');
CREATE STREAM long (n INT) WITH (retention = '100 years');
CREATE STREAM wide (x BIGINT) WITH (retention = '0');
CREATE TABLE t (k TEXT PRIMARY KEY, x INT DEFAULT 7);
CREATE TABLE doomed (x INT);
CREATE VIEW narrow AS SELECT * FROM t;
CREATE VIEW rewritten AS SELECT 1 AS version;
CREATE MATERIALIZED VIEW copied AS SELECT * FROM t;
CREATE MATERIALIZED VIEW behind AS SELECT count(*), sum(n), count(arrival_time) AS stamped FROM long;
CREATE MATERIALIZED VIEW swapped WITH (retention = '100 years') AS SELECT min(x) AS x FROM s;
CREATE MATERIALIZED VIEW reader AS SELECT x + 1 AS x FROM swapped;
CREATE MATERIALIZED VIEW reshaped AS SELECT count(*) FROM s;
CREATE MATERIALIZED VIEW orphan AS SELECT sum(x) FROM doomed;
CREATE MATERIALIZED VIEW dividing AS SELECT sum(12 / x) FROM s;
CREATE MATERIALIZED VIEW sheds_later WITH (memory_limit = '64 MiB') AS SELECT min(x), count(*) FROM wide [ROWS 100000];
CREATE ROLE leaver;
GRANT SELECT ON t TO leaver;
INSERT INTO t VALUES ('p', 1), ('q', 2);
INSERT INTO s VALUES ('p', 3, 10), ('q', 0, 11);
INSERT INTO long SELECT n FROM generate_series(1, 9000) AS g (n);
CHECKPOINT;

-- Roles and settings
CREATE ROLE analyst LOGIN PASSWORD 'secret';
CREATE ROLE boss SUPERUSER;
GRANT SELECT, INSERT ON s TO analyst;
GRANT SELECT ON swapped TO analyst;
GRANT SELECT ON weir.rejected TO analyst;
REVOKE SELECT ON t FROM leaver;
DROP ROLE leaver;
ALTER SYSTEM SET scheduler = 'fifo';
ALTER SYSTEM SET quantum = 5000;
ALTER SYSTEM RESET quantum;

-- Columns are added under running queries, and under one whose input waits on the disk.
PAUSE behind;
INSERT INTO long SELECT n FROM generate_series(1, 90000) AS g (n);
ALTER STREAM long ADD COLUMN note TEXT;
INSERT INTO long SELECT n, 'note' FROM generate_series(1, 9000) AS g (n);
ALTER TABLE t ADD COLUMN y INT;
INSERT INTO t VALUES ('r', 3, 30);
UPDATE t SET y = 10 WHERE k = 'p';
CREATE MATERIALIZED VIEW both_widths AS SELECT narrow.*, t.y FROM narrow JOIN t USING (k);

-- Definitions come, change and go.
CREATE FUNCTION twice(x INT) RETURNS INT RETURN x + 2;
CREATE OR REPLACE FUNCTION twice(x INT) RETURNS INT RETURN 2 * x;
CREATE OR REPLACE VIEW rewritten AS SELECT twice(1) AS version;
CREATE VIEW statuses AS SELECT name, status FROM weir.queries;
CREATE INDEX by_x ON t (x DESC);
CREATE TABLE "odd.name" (x INT, y INT AS twice(x));
CREATE OR REPLACE MATERIALIZED VIEW swapped WITH (retention = '100 years') AS SELECT max(x) AS x FROM s;
CREATE OR REPLACE MATERIALIZED VIEW reshaped AS SELECT k, count(*) FROM s GROUP BY k;
DROP TABLE doomed CASCADE;
CREATE TABLE doomed (again TEXT);
INSERT INTO doomed VALUES ('anew');
SET TIME ZONE 'Asia/Tokyo';
CREATE MATERIALIZED VIEW local_hours AS
  SELECT extract(HOUR FROM to_timestamp(ts)) AS hour, current_setting('timezone') AS zone, count(*) FROM s GROUP BY 1;
SET TIME ZONE 'UTC';

-- Rejected rows, heartbeats and a pause that ends.
PAUSE dividing;
INSERT INTO s VALUES ('p', 6, 12), ('q', 0, 13);
RESUME dividing;
CREATE MATERIALIZED VIEW windows AS SELECT window_start, count(*) FROM s [TUMBLE 10];
ADVANCE STREAM s TO 20;
INSERT INTO s VALUES ('late', 1, 2), ('p', 4, 21);
ALTER STREAM s SET (retention = '200 years');

-- Memory runs out: one query fails, and two shed load.
CREATE MATERIALIZED VIEW failed WITH (memory_limit = '64 KiB') AS SELECT x, count(*) FROM wide GROUP BY x;
CREATE MATERIALIZED VIEW sheds WITH (overload = 'shed', memory_limit = '64 KiB') AS
  SELECT min(x), count(*) FROM wide [ROWS 100000];
ALTER MATERIALIZED VIEW sheds_later SET (overload = 'shed', memory_limit = '64 KiB');
INSERT INTO wide SELECT n FROM generate_series(1, 1500) AS g (n);
INSERT INTO wide SELECT n FROM generate_series(1501, 3000) AS g (n);
INSERT INTO wide SELECT n FROM generate_series(3001, 4500) AS g (n);

-- Connectors
CREATE TABLE loaded (n INT) WITH (connector = 'file', path = 'removed.csv');
CREATE STREAM finite (n INT) WITH (connector = 'file', path = 'finite.csv');
CREATE MATERIALIZED VIEW of_finite AS SELECT sum(n) FROM finite;
CREATE STREAM generated (n INT)
  WITH (connector = 'datagen', rows = 20, rows_per_second = 1000, n.kind = 'sequence', retention = '100 years');
CREATE STREAM followed (n INT) WITH (connector = 'file', path = 'followed.csv', follow = true, retention = '100 years');
CREATE SINK written WITH (connector = 'file', path = 'out.csv') AS SELECT k, x FROM s WHERE x > 3;
CREATE SINK dropped_rows WITH (connector = 'blackhole') AS SELECT count(*) FROM s;
INSERT INTO s VALUES ('q', 5, 22);
