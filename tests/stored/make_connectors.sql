-- What format-1-connectors was made with: a server with two threads, this script, and kill -9. It has each sketch,
-- and the positions of sources and sinks. The topic had two partitions, with t = 1 and 50, and t = 2; after the script the
-- second got t = 51. Nothing listened at the hook.
CREATE STREAM topic (t BIGINT, WATERMARK FOR t AS t)
WITH (connector = 'kafka', brokers = env('STORED_BROKERS'), topic = 'stored', retention = '100 years');
CREATE STREAM lines (n INT) WITH (connector = 'file', path = 'in.csv', follow = true, retention = '100 years');
CREATE STREAM s (x BIGINT) WITH (retention = '0');

CREATE MATERIALIZED VIEW sketches AS
SELECT approx_count_distinct(x) AS kinds, hll_count(hll(x, 8)) AS rough, approx_percentile(x, 0.5) AS middle,
       count_min_estimate(count_min(x, 0.05, 0.1), 7) AS sevens, bloom_contains(bloom(x, 500, 0.01), 7) AS has_seven,
       frequent_items(x % 3, 0.3) AS frequent, approx_top_k(x % 4, 1) AS top, reservoir_sample(x, 3) AS sample,
       approx_moment(x % 5, 2) AS moment, histogram(x, 2) AS spread, wavelet_estimate(wavelet(x, 4), 1) AS first,
       approx_inversions(x) AS inversions, tree_predict(hoeffding_tree((x > 300)::TEXT, x), 900) AS label
FROM s;
CREATE MATERIALIZED VIEW blocks AS SELECT approx_count_distinct(x, 6) FROM s [ROWS 1000];
CREATE MATERIALIZED VIEW buckets AS SELECT sum(x) FROM s [ROWS 1000 APPROXIMATE 0.1];
CREATE MATERIALIZED VIEW shedding WITH (overload = 'shed', memory_limit = '64 KiB') AS
SELECT min(x), count(*) FROM s [ROWS 100000];
CREATE SINK written WITH (connector = 'file', path = 'out.csv') AS SELECT x FROM s WHERE x = 7;
CREATE SINK posted WITH (connector = 'webhook', url = env('STORED_HOOK')) AS SELECT x FROM s WHERE x = 7;

INSERT INTO s SELECT n * 7 % 1009 FROM generate_series(1, 2000) AS g(n);
CHECKPOINT;
INSERT INTO s SELECT n * 7 % 1009 FROM generate_series(2001, 2100) AS g(n);
