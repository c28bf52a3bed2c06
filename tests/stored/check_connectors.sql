INSERT INTO s VALUES (7);
SELECT * FROM sketches;
SELECT * FROM blocks, buckets, shedding;
SELECT name, rows, late_rows, watermark FROM weir.streams WHERE name = 'topic';
