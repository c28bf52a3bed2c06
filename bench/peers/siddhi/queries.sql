-- Three patterns and three sliding windows over the trades of ../../inputs/trades.sql. Each starts at a line of
-- `-- name:` with Weir's query, and after `-- twin` comes Siddhi's, which gives the same rows. A share trades about
-- once a second, and times are in milliseconds.

-- name: rise
-- Each trade, and the first within 30 seconds at which that share stands 2 higher.
SELECT a.symbol, a.t AS t1, b.t AS t2, b.price
FROM PATTERN (EVERY a=trades -> b=trades[price >= a.price + 2] WITHIN 30000 PARTITION BY symbol);
-- twin
partition with (symbol of Trades) begin
  from every a=Trades -> b=Trades[price >= a.price + 2] within 30 sec
  select a.symbol, a.t as t1, b.t as t2, b.price
  insert into Results;
end;

-- name: peak
-- Three trades in a row of one share, of which the second is the dearest.
SELECT a.symbol, b.t, b.price
FROM PATTERN (EVERY a=trades, b=trades[price > a.price], c=trades[price < b.price] PARTITION BY symbol);
-- twin
partition with (symbol of Trades) begin
  from every a=Trades, b=Trades[price > a.price], c=Trades[price < b.price]
  select a.symbol, b.t, b.price
  insert into Results;
end;

-- name: rebound
-- A large trade, three below its price, and then one above it, all within a minute. Siddhi lets some
-- matches with a count outlive their `within`, which its `having` takes out.
SELECT a.symbol, a.t AS t1, b[0].price AS low, c.t AS t2
FROM PATTERN (EVERY a=trades[volume > 900] -> b=trades[price < a.price]<3> -> c=trades[price > a.price]
              WITHIN 60000 PARTITION BY symbol);
-- twin
partition with (symbol of Trades) begin
  from every a=Trades[volume > 900] -> b=Trades[price < a.price]<3> -> c=Trades[price > a.price] within 1 min
  select a.symbol, a.t as t1, b[0].price as low, c.t as t2
  having t2 - t1 <= 60000
  insert into Results;
end;

-- name: minute
-- With each trade, the share's mean price and total volume over the last minute. Siddhi's window leaves out its
-- far end.
SELECT symbol, t, avg(price) OVER w AS mean, sum(volume) OVER w AS total
FROM trades
WINDOW w AS (PARTITION BY symbol ORDER BY t RANGE 59999 PRECEDING);
-- twin
from Trades#window.externalTime(t, 1 min)
select symbol, t, avg(price) as mean, sum(volume) as total
group by symbol
insert into Results;

-- name: range
-- With each trade, the lowest and highest price in the share's last 100.
SELECT symbol, t, min(price) OVER w AS low, max(price) OVER w AS high
FROM trades
WINDOW w AS (PARTITION BY symbol ORDER BY t ROWS 99 PRECEDING);
-- twin
partition with (symbol of Trades) begin
  from Trades#window.length(100)
  select symbol, t, min(price) as low, max(price) as high
  insert into Results;
end;

-- name: vwap
-- After each trade, the mean price by volume of the last 10,000 in any share.
RSTREAM(SELECT sum(price * volume) / sum(volume) AS mean, sum(volume) AS total FROM trades [ROWS 10000]);
-- twin
from Trades#window.length(10000)
select sum(price * volume) / sum(volume) as mean, sum(volume) as total
insert into Results;
