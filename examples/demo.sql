-- Eight seconds of made-up trades, four a second.
CREATE STREAM trades (symbol TEXT, price INT, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts)
WITH (connector = 'datagen', rows = 32, rows_per_second = 4,
      symbol.values = 'ACME,BOLT,COGS', price.min = 90, price.max = 110);

-- Each symbol's trades of the last two seconds. As trades come and expire, a row with weir_diff -1 takes
-- back the old figures, and a row with weir_diff 1 gives the new.
SUBSCRIBE (
  SELECT symbol, count(*) AS trades, min(price) AS low, max(price) AS high
  FROM trades [RANGE 2 SECONDS]
  GROUP BY symbol
);
