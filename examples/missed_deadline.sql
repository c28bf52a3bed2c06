-- Orders that are not paid within 30 seconds.
CREATE STREAM orders (id INT, customer TEXT, ts TIMESTAMP, WATERMARK FOR ts AS ts);
CREATE STREAM payments (order_id INT, ts TIMESTAMP, WATERMARK FOR ts AS ts);

CREATE STREAM unpaid AS
SELECT o.id, o.customer
FROM PATTERN (EVERY o=orders -> NOT payments[order_id = o.id] FOR 30 SECONDS);

INSERT INTO orders VALUES
  (1, 'Acme', '2025-06-01 09:00:00'), (2, 'Bolt', '2025-06-01 09:00:10'), (3, 'Cogs', '2025-06-01 09:00:20');
INSERT INTO payments VALUES (1, '2025-06-01 09:00:25'), (2, '2025-06-01 09:00:45');

-- A deadline passes in event time, once both streams have moved beyond it. On live streams, the option
-- idle_timeout does what these two statements do.
ADVANCE STREAM orders TO TIMESTAMP '2025-06-01 09:01:00';
ADVANCE STREAM payments TO TIMESTAMP '2025-06-01 09:01:00';

-- Order 2 was paid too late, and order 3 never.
SELECT rowtime, * FROM unpaid;
