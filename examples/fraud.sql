-- Two signs of fraud: a guessed password, and a stolen card that is tried on small sums before a large one.
CREATE STREAM logins (account TEXT, succeeded BOOLEAN, address TEXT, ts TIMESTAMP, WATERMARK FOR ts AS ts);
CREATE STREAM charges (card TEXT, amount NUMERIC(10, 2), ts TIMESTAMP, WATERMARK FOR ts AS ts);

-- Three or more failures and then a success. The parentheses keep an account to one attempt at a time.
CREATE STREAM break_ins AS
SELECT ok.account, count(failed[*]) AS failures, ok.address
FROM PATTERN (EVERY (failed=logins[NOT succeeded]<3:> -> ok=logins[succeeded])
              WITHIN 5 MINUTES PARTITION BY account);

-- Commas make a sequence: no other charge to that card may come between.
CREATE STREAM tested_cards AS
SELECT large.card, sum(small[*].amount) AS tested_with, large.amount
FROM PATTERN (EVERY small=charges[amount < 2]+, large=charges[amount > 500] WITHIN 1 HOUR PARTITION BY card);

INSERT INTO logins VALUES
  ('ada', false, '203.0.113.7', '2025-06-01 09:00:00'),
  ('bob', false, '192.0.2.40', '2025-06-01 09:00:05'),
  ('ada', false, '203.0.113.7', '2025-06-01 09:00:10'),
  ('bob', true, '192.0.2.40', '2025-06-01 09:00:15'),
  ('ada', false, '203.0.113.7', '2025-06-01 09:00:20'),
  ('ada', false, '203.0.113.7', '2025-06-01 09:00:30'),
  ('ada', true, '203.0.113.7', '2025-06-01 09:00:40');

INSERT INTO charges VALUES
  ('card-1', 0.99, '2025-06-01 10:00'),
  ('card-2', 1.20, '2025-06-01 10:01'),
  ('card-1', 1.50, '2025-06-01 10:02'),
  ('card-2', 35.00, '2025-06-01 10:03'),
  ('card-1', 899.00, '2025-06-01 10:04'),
  ('card-2', 640.00, '2025-06-01 10:05');

SELECT rowtime, * FROM break_ins;
SELECT rowtime, * FROM tested_cards;
