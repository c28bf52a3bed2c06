-- The input of the section `siddhi`, in the current directory: $EVENTS trades in 1,000 shares, one each millisecond.
-- A share's price is a random walk in quarters. A small binary fraction on top keeps it from repeating within 128
-- trades, because Siddhi's sliding min and max go wrong on equal values. Sums of prices are exact in floating point.

CREATE MACRO rnd(i, salt, n) AS (md5_number_lower(i || salt) % n)::BIGINT;

COPY (SELECT i AS t, 'S' || symbol AS symbol,
             (1000 + sum(move) OVER share / 4 + row_number() OVER share % 128 / 1024)::DOUBLE AS price, volume
      FROM (SELECT i, rnd(i, 's', 1000) AS symbol, rnd(i, 'm', 9) - 4 AS move, 1 + rnd(i, 'v', 1000) AS volume
            FROM range(getenv('EVENTS')::BIGINT) t(i))
      WINDOW share AS (PARTITION BY symbol ORDER BY i)
      ORDER BY t) TO 'trades.csv' (HEADER false);
