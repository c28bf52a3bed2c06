-- Goes on from make.sql. check.csv is what this prints after it in memory, with no restart between.
RESUME paused;
INSERT INTO a (k, x, ts) VALUES
  ('p', 3, 24), ('a key that is not held in place', 1, 25), ('p', 6, 26), ('q', 4, 27),
  ('p', 0, 28), ('a key that is not held in place', 5, 29), ('p', 3, 30);
INSERT INTO b VALUES ('a key that is not held in place', 6, 27), ('p', 4, 28), ('q', 2, 29);
UPDATE t SET x = 5 WHERE k = 'p';

SELECT count(*), sum(n), max(d), max(i), max(j::TEXT), max(y::TEXT), sum(f), bool_and(ok) FROM long;
SELECT * FROM a;
SELECT * FROM weir.grants WHERE privilege <> 'owner';
SELECT * FROM weir.roles;
SHOW scheduler;
SELECT name, status, rows_in, rows_out, late_rows FROM weir.queries;
SELECT * FROM t ORDER BY 1, 2;
SELECT * FROM plain ORDER BY 1;
SELECT * FROM paused ORDER BY 1;
SELECT * FROM replaced ORDER BY 1;
SELECT * FROM retimed ORDER BY 1;
SELECT * FROM expiring ORDER BY 1, 2;
SELECT * FROM v1 ORDER BY 1, 2, 3, 4;
SELECT * FROM v2 ORDER BY 1, 2, 3, 4;
SELECT * FROM v3 ORDER BY 1, 2;
SELECT * FROM v4 ORDER BY 1, 2, 3;
SELECT * FROM v5 ORDER BY 1, 2, 3;
SELECT * FROM v6 ORDER BY 1, 2, 3;
SELECT * FROM v7 ORDER BY 1, 2, 3;
SELECT * FROM v8 ORDER BY 1, 2;
SELECT * FROM v9 ORDER BY 1, 2, 3;
SELECT * FROM v10 ORDER BY 1, 2;
SELECT * FROM v11 ORDER BY 1, 2;
SELECT * FROM v12 ORDER BY 1, 2;
SELECT * FROM v13 ORDER BY 1, 2;
SELECT * FROM v14 ORDER BY 1, 2;
SELECT * FROM v15 ORDER BY 1;
SELECT * FROM v16 ORDER BY 1, 2;
SELECT * FROM v17 ORDER BY 1;
SELECT * FROM v18 ORDER BY 1;
SELECT * FROM v19 ORDER BY 1;
SELECT * FROM v20 ORDER BY 1;
SELECT * FROM v21 ORDER BY 1, 2;
SELECT * FROM v22 ORDER BY 1, 2, 3;
SELECT * FROM v23 ORDER BY 1, 2, 3, 4, 5, 6;
SELECT * FROM v24 ORDER BY 1, 2, 3, 4;
SELECT * FROM v25 ORDER BY 1, 2;
SELECT * FROM v26 ORDER BY 1, 2;
SELECT * FROM v27 ORDER BY 1;
