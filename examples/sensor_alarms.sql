-- Alarms from room thermometers, whose readings may come up to a minute out of order.
CREATE STREAM temps (room TEXT, temp DOUBLE PRECISION, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);

CREATE STREAM alarms AS
SELECT a.room, 'warmed from ' || a.temp::TEXT || ' to ' || b.temp::TEXT AS alarm
FROM PATTERN (EVERY a=temps -> b=temps[temp >= a.temp + 5] WITHIN 10 MINUTES PARTITION BY room)
UNION ALL
SELECT a.room, 'silent since ' || to_char(a.ts, 'HH24:MI')
FROM PATTERN (EVERY a=temps -> NOT temps FOR 15 MINUTES PARTITION BY room);

INSERT INTO temps VALUES
  ('attic', 18, '2025-06-01 09:00:30'),
  ('cellar', 11, '2025-06-01 09:00:00'),
  ('lab', 20, '2025-06-01 09:01:00'),
  ('lab', 22.5, '2025-06-01 09:05:00'),
  ('lab', 26, '2025-06-01 09:09:00'),
  ('attic', 21, '2025-06-01 09:08:30'),
  ('attic', 24, '2025-06-01 09:17:00'),
  ('lab', 26, '2025-06-01 09:18:00');

-- The attic warmed too slowly to raise one.
SELECT rowtime, * FROM alarms;
