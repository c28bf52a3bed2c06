-- The queries of format-1-operators-*: every operator, family of aggregates and kind of subquery, where Weir 0.1's answers are
-- still the right ones. tests/support/stored.py has their inputs. The rows of `a` come out of order, and those of `b` in order.

-- Sliding windows
SELECT k, x FROM a [ROWS 3];
SELECT k, x FROM a [ROWS 3 RECENT];
SELECT k, x FROM a [RANGE 7];
SELECT k, x FROM b [NOW];
SELECT k, x FROM a [PARTITION BY k ROWS 2];
SELECT k, x FROM a [PARTITION BY k ROWS 2 RECENT];
SELECT count(*), sum(x) FROM a [RANGE 12];
SELECT k, count(*), sum(x), min(x), max(y) FROM a [RANGE 12] GROUP BY k;
SELECT k, sum(x), max(x) FROM a [ROWS 9] WHERE y <> 2 GROUP BY k HAVING count(*) > 1;
SELECT sum(x), count(*) FROM a [ROWS 20 APPROXIMATE 0.2];
SELECT k, sum(x) FROM a [RANGE 20 APPROXIMATE 0.2] GROUP BY k;

-- Aggregates whose rows only come
SELECT k, count(*), count(x), sum(x), sum(ts), avg(x), min(x), max(k), any_value(y) FROM a GROUP BY k;
SELECT sum(x * 1.25), avg(x * 0.5), sum(x / 4.0::DOUBLE) AS f, sum(x::REAL) AS r, sum(x * INTERVAL '1 hour') AS i FROM a;
SELECT k, var_pop(x), stddev(x * 1.5), variance(x / 2.0::DOUBLE), corr(x, y), covar_samp(x, ts) FROM a GROUP BY k;
SELECT k, bool_and(x > 0), bool_or(y > 3), arg_min(x, ts), arg_max(k, y) FROM a GROUP BY k;
SELECT k, first(x), last(y), string_agg(x::TEXT, '-'), array_agg(y) FROM b GROUP BY k;
SELECT k, string_agg(x::TEXT, '' ORDER BY y, ts), array_agg(x ORDER BY x) FROM a GROUP BY k;
SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY x), percentile_disc(0.5) WITHIN GROUP (ORDER BY k) FROM a;
SELECT k, count(DISTINCT x), sum(DISTINCT y), count(*) FILTER (WHERE x > 2) AS large FROM a GROUP BY k;
SELECT k, y, count(*) FROM a GROUP BY k, y;
SELECT DISTINCT k, x FROM a;

-- Aggregates whose rows leave in the order in which they came
SELECT k, avg(x), sum(x * 1.25) AS n, sum(x / 4.0::DOUBLE) AS f, var_pop(x), corr(x, y) FROM a [RANGE 15] GROUP BY k;
SELECT bool_and(x > 0), arg_min(x, y), arg_max(k, ts), min(k), any_value(x) FROM a [ROWS 7];
SELECT first(x), last(y), string_agg(x::TEXT, '-'), array_agg(y) FROM b [ROWS 5];
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY x), count(DISTINCT y) FROM a [RANGE 15];

-- Aggregates whose rows leave in any order
SELECT k, count(*), sum(x), avg(x * 0.5), sum(x / 4.0::DOUBLE) AS f, stddev_pop(x), min(x), max(y) FROM t GROUP BY k;
SELECT bool_or(x > 3), arg_min(k, x), string_agg(k, '' ORDER BY x, y, k), count(DISTINCT x) FROM t;
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY x), max(k) FROM a [PARTITION BY k ROWS 3];
SELECT n, count(*) FROM (SELECT k, count(*) AS n FROM a [ROWS 8] GROUP BY k) GROUP BY n;

-- Sketches
SELECT k, approx_count_distinct(ts), hll_count(hll(x, 8)), approx_percentile(ts, 0.5) FROM b GROUP BY k;
SELECT count_min_estimate(count_min(x, 0.05, 0.1), 2), bloom_contains(bloom(ts, 500, 0.01), 7) FROM b;
SELECT frequent_items(x, 0.2), approx_top_k(k, 2), approx_moment(x, 2), histogram(ts, 2) FROM b;
SELECT wavelet_estimate(wavelet(x, 4), 1), approx_inversions(x), tree_predict(hoeffding_tree(k, x), 2) FROM b;
SELECT reservoir_sample(ts, 3) FROM b;
SELECT approx_count_distinct(ts, 6), approx_percentile(ts, 0.5), frequent_items(x, 0.3) FROM b [ROWS 12];
SELECT approx_count_distinct(x), count_min_estimate(count_min(x, 0.05, 0.1), 2), approx_percentile(y, 0.5) FROM t;
SELECT window_start, approx_count_distinct(x), approx_percentile(x, 0.5) FROM b [RANGE 12 SLIDE 4];
SELECT hll_count(sketch_merge(h)) FROM (SELECT hll(ts, 8) AS h FROM b [TUMBLE 5]);
SELECT count(*), sum(x) FROM b TABLESAMPLE BERNOULLI (50) REPEATABLE (3);

-- Closing windows
SELECT window_start, k, count(*), sum(x), max(y) FROM a [TUMBLE 14] GROUP BY k;
SELECT window_start, count(*), sum(x), min(x) FROM a [RANGE 15 SLIDE 3];
SELECT window_start, k, count(DISTINCT x), percentile_disc(0.5) WITHIN GROUP (ORDER BY y) FROM a [RANGE 16 SLIDE 4] GROUP BY k;
SELECT window_start, first(x), last(x), string_agg(k, '') FROM b [TUMBLE 14];
SELECT window_start, count(*) FROM a [TUMBLE 2 FILL] WHERE x = 1;
SELECT window_start, k, x FROM a [TUMBLE 14];
SELECT window_start, k, x FROM a [RANGE 14 SLIDE 7] ORDER BY x DESC LIMIT 2;
SELECT window_start, k, x FROM a [TUMBLE 14] QUALIFY rank() OVER (PARTITION BY k ORDER BY x) = 1;
SELECT DISTINCT window_start, k FROM a [TUMBLE 14];
SELECT window_start, window_end, k, count(*), sum(x) FROM a [PARTITION BY k SESSION 4];
SELECT window_start, k, x FROM a [PARTITION BY k SESSION 4];
SELECT window_end, sum(x), max(y) FROM a [ROWS 7 SLIDE 3];
SELECT k, sum(x) FROM a [PARTITION BY k TUMBLE 4 ROWS];
SELECT k, x FROM a [TUMBLE 7 ROWS];
SELECT a.k, a.x, b.x AS y FROM a [TUMBLE 14] FULL JOIN b [TUMBLE 14] ON a.k = b.k AND a.x = b.y;
SELECT window_start, k, sum(x) FROM a [TUMBLE 14] GROUP BY k EMIT EVERY 2 ROWS ALLOW LATENESS 8;
SELECT window_start, sum(x) FROM a [TUMBLE 14] EMIT EVERY 3 DISCARDING;
SELECT window_start, sum(x) FROM a [RANGE 14 SLIDE 7] EMIT EVERY 3 ROWS ACCUMULATING;
SELECT window_start, k, count(*) FROM a [PARTITION BY k SESSION 3] EMIT ALLOW LATENESS 9;

-- Joins
SELECT a.ts, t.x FROM a JOIN t ON a.k = t.k;
SELECT a.ts, u.x FROM a LEFT JOIN u ON a.k = u.k;
SELECT t.k, t.x, u.y FROM t FULL JOIN u ON t.k = u.k AND t.x > u.x;
SELECT t.x, u.k FROM t JOIN u ON t.x < u.y;
SELECT a.k, count(*), count(b.x) AS matched FROM a [ROWS 5] LEFT JOIN b [RANGE 6] ON a.k = b.k GROUP BY a.k;
SELECT a.ts, b.ts AS other FROM a JOIN b ON a.k = b.k AND a.x = b.x AND a.y = b.y;
SELECT a.ts, b.ts AS other FROM a JOIN b [ROWS 4] ON a.k = b.k;
SELECT a.ts, b.ts AS other FROM a JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts - 4 AND a.ts + 5;
SELECT a.ts, b.ts AS other FROM a FULL JOIN b ON a.x = b.x AND b.ts BETWEEN a.ts - 3 AND a.ts + 6;
SELECT a.ts, t.x, u.y FROM a [ROWS 3] JOIN t ON a.k = t.k JOIN u ON u.x = t.x;

-- Set operations
SELECT k, x FROM a UNION ALL SELECT k, x FROM b;
SELECT x FROM a [ROWS 4] UNION SELECT x FROM t;
SELECT x FROM a [ROWS 6] EXCEPT ALL SELECT x FROM t;
SELECT k, x FROM a [ROWS 9] INTERSECT SELECT k, x FROM b [ROWS 9];

-- Ranking and window functions
SELECT k, x, y FROM t ORDER BY x DESC, y LIMIT 3 OFFSET 1;
SELECT k, x, ts FROM a ORDER BY x DESC, ts DESC LIMIT 3;
SELECT k, x, ts FROM a QUALIFY row_number() OVER (PARTITION BY k ORDER BY x DESC, ts DESC) <= 2;
SELECT k, x, dense_rank() OVER (PARTITION BY k ORDER BY x) AS place FROM a [ROWS 9] QUALIFY place <= 2;
SELECT k, x, rank() OVER (ORDER BY x), sum(y) OVER (PARTITION BY k) FROM t;
SELECT k, x, ts FROM a QUALIFY row_number() OVER (PARTITION BY k, x, y ORDER BY ts) = 1;
SELECT k, lag(x, 2) OVER w, row_number() OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY ts);
SELECT k, sum(x) OVER w, min(y) OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY ts ROWS 3 PRECEDING);
SELECT k, count(*) OVER w, max(x) OVER w FROM a WINDOW w AS (ORDER BY ts RANGE BETWEEN 9 PRECEDING AND 2 PRECEDING);
SELECT k, avg(x) OVER (PARTITION BY k ORDER BY ts ROWS UNBOUNDED PRECEDING) FROM a;

-- Patterns
SELECT p.ts, q.ts AS next FROM PATTERN (EVERY p=a -> q=b[x > p.x] WITHIN 12 PARTITION BY k);
SELECT p.ts, q.ts AS next FROM PATTERN (EVERY p=a -> q=b[x = p.y AND k = p.k]);
SELECT p.ts FROM PATTERN (EVERY p=b -> NOT a[k = p.k AND x = 1] FOR 6);
SELECT p.ts, q.ts AS next FROM PATTERN (EVERY p=a, q=a[x > p.x] PARTITION BY k);
SELECT count(f[*]), sum(f[*].x), s.ts FROM PATTERN (EVERY (f=a[x > 0]<2:> -> s=b[x = 0]) WITHIN 30);
SELECT p.ts, q.ts AS other FROM PATTERN (EVERY (p=a[x = 1] AND q=b[y = 2]));
SELECT p.ts, count(up[*]), top.x FROM PATTERN (EVERY p=a, up=a[x >= 1]+, top=a[x = 0]);

-- Subqueries
SELECT k, x FROM t WHERE x > (SELECT avg(x) FROM u);
SELECT k, (SELECT max(x) FROM t WHERE t.k = u.k) FROM u;
SELECT k, (SELECT count(*) FROM t WHERE t.x > u.x) FROM u;
SELECT k, (SELECT y FROM u WHERE u.k = t.k) FROM t;
SELECT k, (SELECT y FROM t WHERE t.k = u.k ORDER BY x, y LIMIT 1) FROM u;
SELECT k, ARRAY(SELECT x FROM t WHERE t.k = u.k ORDER BY x) FROM u;
SELECT k, x FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k = t.k AND u.x <> t.x);
SELECT k, x FROM t WHERE NOT EXISTS (SELECT 1 FROM a [ROWS 3] WHERE a.k = t.k);
SELECT k, x FROM t WHERE x IN (SELECT y FROM u);
SELECT k, x FROM t WHERE x NOT IN (SELECT y FROM a [ROWS 2]);
SELECT k, x IN (SELECT x FROM u WHERE u.y <= t.y) AS listed, EXISTS (SELECT 1 FROM u WHERE x = 2) AS found FROM t;
SELECT k, x FROM t WHERE x = ANY (SELECT x FROM u) OR y <> ALL (SELECT y FROM u);
SELECT k FROM u WHERE EXISTS (SELECT 1 FROM t WHERE t.k = u.k AND t.x IN (SELECT x FROM b [ROWS 3] WHERE b.y <> u.y));
SELECT k, count(*) FROM t GROUP BY k HAVING count(*) > (SELECT min(x) FROM u);
SELECT ts FROM a WHERE x > (SELECT avg(x) FROM b [RANGE 8] WHERE b.k = a.k);
SELECT ts FROM a WHERE x IN (SELECT x FROM t);
SELECT ts FROM a WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.k = a.k AND t.x > a.x);
SELECT ts, (SELECT max(ts) FROM b) AS latest FROM a;
SELECT window_start, count(*) FROM a [TUMBLE 14] WHERE x IN (SELECT x FROM u);
WITH totals AS (SELECT k, sum(x) AS n FROM a [ROWS 9] GROUP BY k) SELECT k FROM totals WHERE n = (SELECT max(n) FROM totals);
WITH large AS (SELECT * FROM t WHERE x > 1) SELECT p.k, q.y FROM large p JOIN large q ON p.x = q.y;
SELECT k, n FROM t, generate_series(1, x) AS g (n);

-- From relations to streams, and output that is held back
ISTREAM(SELECT k, max(x) FROM a [ROWS 5] GROUP BY k);
DSTREAM(SELECT k, x FROM a [RANGE 6]);
RSTREAM(SELECT k, count(*) FROM b [RANGE 6] GROUP BY k);
SELECT k, sum(x) FROM a GROUP BY k EMIT EVERY 7;
SELECT x FROM t;

-- These read other objects
SELECT count(*), max(ts) FROM retimed [RANGE 9];
SELECT * FROM expiring;
SELECT k, sum(doubled) FROM plain GROUP BY k;
