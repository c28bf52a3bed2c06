-- What format-1-kafka was made with: this script, and then a clean stop. The topic `stored-in` held {"n": 1}, and the sink
-- wrote the keys {"k":1.50} and {"k":2.50} to `stored-out`.
CREATE STREAM s (n INT)
WITH (connector = 'kafka', brokers = env('STORED_BROKERS'), topic = 'stored-in', retention = '100 years',
      kafka.isolation.level = 'read_uncommitted', kafka.group.id = 'mine');
CREATE TABLE t (k NUMERIC, n INT);
INSERT INTO t VALUES (1.50, 1), (2.50, 2);
CREATE SINK k WITH (connector = 'kafka', brokers = env('STORED_BROKERS'), topic = 'stored-out', key = 'k') AS SELECT * FROM t;
