-- What format-1-rules was made with: Weir 0.1 with two threads, this script, and kill -9.
-- Each of its queries has another plan today, and its stream keeps no history.
CREATE STREAM s (k TEXT, x INT, n NUMERIC, j JSONB, ts BIGINT, WATERMARK FOR ts AS ts - 3) WITH (retention = '0');
CREATE TABLE t (id INT PRIMARY KEY, j JSONB, a NUMERIC[]);
CREATE TABLE u (id INT);
CREATE TABLE pg_type (z INT);
CREATE VIEW newest AS SELECT id FROM t ORDER BY id DESC;
CREATE MATERIALIZED VIEW sessions AS SELECT k, count(*) FROM s [PARTITION BY k SESSION 4] WHERE x > 2;
CREATE MATERIALIZED VIEW bars AS SELECT window_start, first(x), last(x) FROM s [TUMBLE 10];
CREATE MATERIALIZED VIEW sequence AS SELECT first(x), string_agg(k, '') FROM s [PARTITION BY k ROWS 2];
CREATE MATERIALIZED VIEW top AS SELECT * FROM newest LIMIT 1;
CREATE MATERIALIZED VIEW running AS SELECT ts, sum(x) OVER (ORDER BY ts RANGE 3 PRECEDING) FROM s;
CREATE MATERIALIZED VIEW kinds AS SELECT sum(DISTINCT n) FROM s [ROWS 4];
CREATE MATERIALIZED VIEW counted AS SELECT count(u.*) FROM t LEFT JOIN u USING (id);
CREATE MATERIALIZED VIEW renamed AS SELECT id FROM (t JOIN u USING (id)) AS p (other);
CREATE MATERIALIZED VIEW own_types AS SELECT sum(z) FROM pg_type;
CREATE MATERIALIZED VIEW json_groups AS SELECT j, count(*), count(DISTINCT a) AS arrays FROM t GROUP BY j;
CREATE MATERIALIZED VIEW json_tests AS SELECT id, j > '50' AS large, j = ANY ('{9,120}') AS listed FROM t WHERE j <> '9';
CREATE MATERIALIZED VIEW json_ends AS
  SELECT min(j), max(a), arg_min(id, j), percentile_disc(0.5) WITHIN GROUP (ORDER BY j), string_agg(id::text, '' ORDER BY j) FROM t;
CREATE MATERIALIZED VIEW json_pairs AS SELECT id, ts FROM t JOIN s [ROWS 4] USING (j);
CREATE MATERIALIZED VIEW json_top AS SELECT id, j FROM t ORDER BY j LIMIT 2;
CREATE MATERIALIZED VIEW json_ranks AS SELECT id, rank() OVER (ORDER BY j) FROM t;
CREATE MATERIALIZED VIEW json_last AS SELECT DISTINCT newest FROM (SELECT last(j) AS newest FROM s [PARTITION BY j ROWS 1] GROUP BY k);
CREATE MATERIALIZED VIEW json_matches AS SELECT a.ts, b.ts AS next FROM PATTERN (EVERY a=s -> b=s[j = a.j] WITHIN 50);
CREATE MATERIALIZED VIEW json_nines AS SELECT ts FROM s WHERE j = '9.0';
INSERT INTO t VALUES (1, '9', '{1.0}'), (2, '9.0', '{1.00}'), (3, '120', '{2}'), (4, '"a"', NULL), (5, '9.0', '{1.0}');
INSERT INTO u VALUES (1), (3);
INSERT INTO pg_type VALUES (7);
INSERT INTO s VALUES ('p', 1, 1, '9', 3), ('q', 3, 2, '9.0', 1), ('p', 2, 3, '120', 3), ('q', 5, 4, '9.0', 5),
  ('r', 1, 5, '9', 8), ('p', 4, 6, '"a"', 7);
CHECKPOINT;
INSERT INTO s VALUES ('q', 2, 7, '120', 9);
