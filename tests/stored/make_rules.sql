-- What format-1-rules was made with: Weir 0.1 with two threads and --file-root, this script, and kill -9.
-- A line such as "-- As reader" says which role ran what follows.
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
CREATE MATERIALIZED VIEW json_stream_groups AS SELECT j = '9' AS nine, count(*), sum(x) FROM s GROUP BY j;
CREATE MATERIALIZED VIEW json_stream_kinds AS SELECT count(*) FROM (SELECT DISTINCT j FROM s);
CREATE MATERIALIZED VIEW json_least AS SELECT min(j) > '50' AS large FROM s [ROWS 4] WHERE x < 4;
CREATE MATERIALIZED VIEW json_reader AS SELECT count(*) FROM json_groups;
CREATE SINK json_sink WITH (connector = 'file', path = 'large.csv') AS SELECT id FROM t WHERE j > '50';

CREATE MATERIALIZED VIEW session_sums AS SELECT k, sum(x) FROM s [PARTITION BY k SESSION 4] WHERE x > 2;
CREATE MATERIALIZED VIEW batches AS SELECT k, count(*), string_agg(x::text, '') FROM s [PARTITION BY k TUMBLE 2 ROWS] WHERE x > 2;
CREATE MATERIALIZED VIEW tumbling AS SELECT k, window_start, count(*) FROM s [PARTITION BY k TUMBLE 10] WHERE x > 2;
CREATE MATERIALIZED VIEW sliced AS SELECT k, window_start, count(*), max(x) FROM s [PARTITION BY k RANGE 20 SLIDE 10] WHERE x > 2;
CREATE MATERIALIZED VIEW rare AS SELECT k, window_start, count(*) FROM s [PARTITION BY k RANGE 20 SLIDE 10] WHERE x > 7;
CREATE MATERIALIZED VIEW rare_tumbling AS SELECT k, count(*), count(DISTINCT x) AS kinds FROM s [PARTITION BY k TUMBLE 10] WHERE x > 7;
CREATE MATERIALIZED VIEW hopping AS
  SELECT k, window_start, count(*), sum(u.id) FROM s [PARTITION BY k RANGE 10 SLIDE 5], u WHERE x > 2 AND u.id = x - 2;

CREATE MATERIALIZED VIEW latest AS SELECT last(x), count(*) FROM s;
CREATE MATERIALIZED VIEW joined_sequence AS SELECT count(*), length(string_agg(k, '')) FROM s [RANGE 8] RIGHT JOIN t ON id = x;
CREATE MATERIALIZED VIEW united_sequence AS
  SELECT last(x), count(*) FROM (SELECT x FROM s [ROWS 2] UNION ALL SELECT x FROM s [RANGE 8]);

CREATE VIEW totals AS SELECT k, sum(x) AS total FROM s GROUP BY k ORDER BY total DESC;
CREATE MATERIALIZED VIEW leader AS SELECT * FROM totals LIMIT 1;
CREATE MATERIALIZED VIEW leader_name AS SELECT k FROM totals LIMIT 1;
CREATE MATERIALIZED VIEW listed AS SELECT string_agg(id::text, ','), first(id), ARRAY(SELECT id FROM newest) FROM newest;
CREATE MATERIALIZED VIEW numbered AS SELECT id, row_number() OVER () FROM newest;
CREATE MATERIALIZED VIEW newest_of_kind AS SELECT DISTINCT ON (id % 2) id FROM newest;
CREATE MATERIALIZED VIEW looked_up AS SELECT ts, (SELECT id FROM newest LIMIT 1) FROM s WHERE ts > 10;
CREATE MATERIALIZED VIEW held AS SELECT * FROM newest LIMIT 2 EMIT EVERY 1 ROWS;
CREATE MATERIALIZED VIEW closing AS SELECT last(x) FROM (SELECT x FROM s ORDER BY ts);
CREATE SINK top_sink WITH (connector = 'file', path = 'top.csv') AS SELECT * FROM newest LIMIT 1;

CREATE MATERIALIZED VIEW running_kinds AS SELECT ts, x, sum(DISTINCT n) OVER (ORDER BY ts ROWS 2 PRECEDING) FROM s;
CREATE MATERIALIZED VIEW counted_groups AS SELECT id % 2 AS odd, count(u.*) AS found, count(*) FROM t LEFT JOIN u USING (id) GROUP BY 1;
CREATE MATERIALIZED VIEW counted_stream AS SELECT count(u.*) FROM s LEFT JOIN u ON id = x;

CREATE TABLE divisors (id INT PRIMARY KEY, d INT);
CREATE MATERIALIZED VIEW quotients AS SELECT id, 12 / d AS q FROM divisors;
CREATE ROLE reader LOGIN;
CREATE VIEW paired AS SELECT a.id, a.d, b.id AS other FROM divisors a JOIN u b ON a.id <> b.id WHERE b.id = 3;
CREATE VIEW recent AS SELECT k, x FROM s [RANGE 9];
GRANT SELECT ON paired TO reader;
GRANT SELECT ON recent TO reader;
-- As reader
CREATE MATERIALIZED VIEW guarded AS SELECT id FROM paired WHERE 12 / (d - 1) > 3;
CREATE MATERIALIZED VIEW guarded_window AS SELECT k FROM recent WHERE x * 2 > 5;
-- As weir

CREATE MATERIALIZED VIEW miscounted AS SELECT count(t.*) FROM t AS other;
CREATE FUNCTION pg_partition_ancestors(v INT) RETURNS INT RETURN v + 100;
CREATE MATERIALIZED VIEW own_function AS SELECT pg_partition_ancestors(id) FROM u;
CREATE FUNCTION eight(v INT) RETURNS INT RETURN abs(abs(abs(abs(abs(abs(abs(abs(v))))))));
CREATE FUNCTION sixty_four(v INT) RETURNS INT RETURN eight(eight(eight(eight(eight(eight(eight(eight(v))))))));
CREATE FUNCTION many(v INT) RETURNS INT
  RETURN sixty_four(sixty_four(sixty_four(sixty_four(sixty_four(sixty_four(sixty_four(sixty_four(v))))))));
CREATE MATERIALIZED VIEW deep AS SELECT sum(many(many(many(many(id))))) FROM u;

INSERT INTO divisors VALUES (1, 3), (2, 0), (3, 1), (4, 7);
INSERT INTO t VALUES (1, '9', '{1.0}'), (2, '9.0', '{1.00}'), (3, '120', '{2}'), (4, '"a"', NULL), (5, '9.0', '{1.0}');
INSERT INTO u VALUES (1), (3);
INSERT INTO pg_type VALUES (7);
INSERT INTO s VALUES ('p', 1, 1.50, '9', 3), ('q', 3, 2.50, '9.0', 1), ('p', 2, 3.50, '120', 3), ('q', 5, 4, '9.0', 5),
  ('r', 1, 5.0, '9', 8), ('p', 4, 6.00, '"a"', 7);
CHECKPOINT;
INSERT INTO s VALUES ('q', 2, 7, '120', 9);
