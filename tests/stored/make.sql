-- What the folders here were made with: a server with two threads, this script, and kill -9.
-- It has every kind of file and of synopsis.
CREATE STREAM a (k TEXT, x INT, ts BIGINT, WATERMARK FOR ts AS ts - 2) WITH (retention = '100 years');
CREATE STREAM b (k TEXT, x INT, ts BIGINT, WATERMARK FOR ts AS ts) WITH (retention = '100 years');
CREATE STREAM long (n INT, d DATE, i INTERVAL, j JSONB, y BYTEA, f REAL, ok BOOLEAN) WITH (retention = '100 years');
CREATE TABLE t (k TEXT PRIMARY KEY, x INT);
CREATE FUNCTION twice(x INT) RETURNS INT RETURN 2 * x;
CREATE VIEW plain AS SELECT twice(x) FROM t;
CREATE MATERIALIZED VIEW paused AS SELECT count(*) FROM a;
CREATE MATERIALIZED VIEW replaced AS SELECT min(x) AS x FROM a;
CREATE STREAM retimed (WATERMARK FOR ts AS ts - 1) WITH (retention = '100 years') AS SELECT ts FROM b;
CREATE MATERIALIZED VIEW expiring WITH (state_ttl = 12) AS SELECT x, count(*) FROM a GROUP BY x;
CREATE MATERIALIZED VIEW v1 AS
  SELECT k, sum(x) AS n, min(x), count(DISTINCT x) FROM a [ROWS 5] GROUP BY k;
CREATE MATERIALIZED VIEW v2 AS
  SELECT k, max(x), avg(x), stddev_pop(x::DOUBLE) > 1 AS wide FROM a [RANGE 6] GROUP BY k;
CREATE MATERIALIZED VIEW v3 AS
  SELECT k, x FROM a [PARTITION BY k ROWS 2];
CREATE MATERIALIZED VIEW v4 AS
  SELECT window_start, k, sum(x) FROM a [TUMBLE 5] GROUP BY k;
CREATE MATERIALIZED VIEW v5 AS
  SELECT window_start, count(*), max(x) FROM a [RANGE 9 SLIDE 3];
CREATE MATERIALIZED VIEW v6 AS
  SELECT window_start, k, count(*) FROM a [PARTITION BY k SESSION 3];
CREATE MATERIALIZED VIEW v7 AS
  SELECT window_end, sum(x), string_agg(k, '') FROM a [ROWS 4 SLIDE 2];
CREATE MATERIALIZED VIEW v8 AS
  SELECT window_start, sum(x) FROM a [TUMBLE 8] EMIT EVERY 2 ROWS ALLOW LATENESS 4;
CREATE MATERIALIZED VIEW v9 AS
  SELECT window_start, k, x FROM a [TUMBLE 6] ORDER BY x DESC LIMIT 2;
CREATE MATERIALIZED VIEW v10 AS
  SELECT a.k, count(*) FROM a [ROWS 3] LEFT JOIN b [RANGE 4] ON a.k = b.k GROUP BY a.k;
CREATE MATERIALIZED VIEW v11 AS
  SELECT a.ts, t.x FROM a JOIN t ON a.k = t.k;
CREATE MATERIALIZED VIEW v12 AS
  SELECT k, sum(x) OVER (PARTITION BY k ORDER BY ts ROWS 2 PRECEDING) FROM b;
CREATE MATERIALIZED VIEW v13 AS
  SELECT k, x FROM a QUALIFY row_number() OVER (PARTITION BY k ORDER BY x DESC) <= 2;
CREATE MATERIALIZED VIEW v14 AS
  SELECT p.x, q.x AS y FROM PATTERN (EVERY p=a -> q=b[x > p.x] WITHIN 5 PARTITION BY k);
CREATE MATERIALIZED VIEW v15 AS
  SELECT p.ts FROM PATTERN (EVERY p=b -> NOT a[k = p.k] FOR 3);
CREATE MATERIALIZED VIEW v16 AS
  SELECT p.x, q.x AS y FROM PATTERN (EVERY p=a, q=a[x > p.x]);
CREATE MATERIALIZED VIEW v17 AS
  SELECT k FROM a [ROWS 4] EXCEPT SELECT k FROM t;
CREATE MATERIALIZED VIEW v18 AS
  RSTREAM(SELECT count(*) FROM b [RANGE 3]);
CREATE MATERIALIZED VIEW v19 AS
  SELECT sum(x) FROM a EMIT EVERY 4;
CREATE MATERIALIZED VIEW v20 AS
  SELECT sum(100 / x) FROM a WHERE k = 'p';
CREATE MATERIALIZED VIEW v21 AS
  SELECT * FROM t;
CREATE MATERIALIZED VIEW v22 AS
  SELECT * FROM a [ROWS 2];
CREATE MATERIALIZED VIEW v23 AS
  SELECT sum(x::NUMERIC), sum(x / 4.0::DOUBLE) AS f, var_pop(x), corr(x, ts), bool_and(x > 0), max(k) FROM a [RANGE 9];
CREATE MATERIALIZED VIEW v24 AS
  SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY x), arg_max(k, ts), first(x), last(k) FROM a [ROWS 6];
CREATE MATERIALIZED VIEW v25 AS
  SELECT k, rank() OVER (ORDER BY x) FROM t;
CREATE MATERIALIZED VIEW v26 AS
  SELECT k, x FROM t ORDER BY x LIMIT 2;
CREATE MATERIALIZED VIEW v27 AS
  SELECT DISTINCT k FROM b;
CREATE ROLE reader LOGIN PASSWORD 'secret';
GRANT SELECT ON plain TO reader;
ALTER SYSTEM SET scheduler = 'fifo';

INSERT INTO t VALUES ('p', 1), ('q', 2), ('gone', 3);
INSERT INTO long SELECT n, '2025-01-01', '1 day', '[1]', '\x01', 0.5, n > 9 FROM generate_series(1, 4000) g(n);
INSERT INTO a (k, x, ts) VALUES
  ('p', 3, 10), ('q', 1, 11), ('p', 6, 12), ('a key that is not held in place', 4, 13),
  ('p', 0, 14), ('q', 5, 15), ('p', 3, 16);
INSERT INTO b VALUES ('q', 6, 13), ('p', 4, 14), ('a key that is not held in place', 2, 15);
PAUSE paused;
INSERT INTO a (k, x, ts) VALUES
  ('q', 3, 17), ('p', 1, 18), ('a key that is not held in place', 6, 19), ('p', 4, 20),
  ('q', 0, 21), ('p', 5, 22), ('a key that is not held in place', 3, 23);
INSERT INTO b VALUES ('p', 6, 20), ('a key that is not held in place', 4, 21), ('p', 2, 22);
CHECKPOINT;
CHECKPOINT;

ALTER STREAM a ADD COLUMN more TEXT;
CREATE OR REPLACE MATERIALIZED VIEW replaced AS SELECT max(x) AS x FROM a;
DELETE FROM t WHERE k = 'gone';
INSERT INTO a VALUES ('q', 6, 24, 'more');
ADVANCE STREAM b TO 23;
