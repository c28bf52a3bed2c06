-- Deterministic Nexmark-shaped data: person.csv, auction.csv and bid.csv (no header),
-- written to the current directory.
--
--   cd DATA_DIR && EVENTS=10000000 duckdb -f path/to/nexmark.sql
--
-- Of every 50 events 1 is a person, 3 are auctions and 46 are bids. Event time advances by
-- 10,000 events a second, so ten events share each millisecond. A smaller data set is a
-- prefix of a larger one. Randomness is plain integer arithmetic, because DuckDB's hash()
-- may change between versions.

SET VARIABLE events = coalesce(try_cast(getenv('EVENTS') AS BIGINT), 10000000);

CREATE MACRO fold(x) AS xor(x, x >> 16);
CREATE MACRO stir(x) AS (fold(x) * 73244475) & 4294967295;
-- 32 pseudo-random bits for event i; salt (0..7) picks an independent stream.
CREATE MACRO rnd(i, salt) AS fold(stir(stir((i * 8 + salt) & 4294967295)));

CREATE MACRO stamp(ms) AS
    strftime(TIMESTAMP '2026-01-01' + to_milliseconds(ms), '%Y-%m-%d %H:%M:%S.%g');
-- Log-uniform between 100 and 100,000,000.
CREATE MACRO money(r) AS round(100 * pow(10, 6 * (r / 4294967296)))::BIGINT;
-- One of the newest `span` ids, or one of the ten that are about to be created.
CREATE MACRO recent(newest, span, r) AS
    greatest(newest + 1 - span, 0) + r % (least(newest + 1, span) + 10);
CREATE MACRO pick(choices, r) AS choices[1 + r % len(choices)];

CREATE VIEW event AS
SELECT i,
       i % 50 AS slot,
       i // 10 AS ms,
       i // 50 AS newest_person,
       i // 50 * 3 + least(i % 50, 3) - 1 AS newest_auction
FROM range(getvariable('events')) t(i);

COPY (
    SELECT 1000 + newest_person AS id,
           pick(['Ada', 'Boris', 'Chen', 'Dana', 'Emil', 'Farah', 'Gus', 'Hana'], rnd(i, 0)) || ' '
               || pick(['Abbott', 'Brandt', 'Costa', 'Diaz', 'Evans', 'Fujita'], rnd(i, 1)) AS name,
           printf('u%07x@example.com', rnd(i, 2) >> 4) AS email,
           pick(['Phoenix', 'Fresno', 'Boise', 'Portland', 'Seattle', 'Casper'], rnd(i, 3)) AS city,
           pick(['AZ', 'CA', 'ID', 'OR', 'WA', 'WY'], rnd(i, 4)) AS state,
           stamp(ms) AS ts
    FROM event WHERE slot = 0
) TO 'person.csv' (HEADER false);

-- Three auctions in four belong to the current hot seller, who changes every 100 persons.
COPY (
    SELECT 1000 + newest_auction AS id,
           printf('item-%08x', rnd(i, 0)) AS item,
           money(rnd(i, 1)) AS initial_bid,
           money(rnd(i, 1)) + money(rnd(i, 2)) AS reserve,
           stamp(ms) AS ts,
           stamp(ms + 1 + rnd(i, 3) % 333) AS expires,
           1000 + if(rnd(i, 4) % 4 > 0, newest_person // 100 * 100,
                     recent(newest_person, 1000, rnd(i, 5))) AS seller,
           10 + rnd(i, 6) % 5 AS category
    FROM event WHERE slot BETWEEN 1 AND 3
) TO 'auction.csv' (HEADER false);

-- Half the bids go to the hot auction, three in four come from the hot bidder.
COPY (
    SELECT 1000 + if(rnd(i, 0) % 2 > 0, newest_auction // 100 * 100,
                     recent(newest_auction, 100, rnd(i, 1))) AS auction,
           1000 + if(rnd(i, 2) % 4 > 0, newest_person // 100 * 100 + 1,
                     recent(newest_person, 1000, rnd(i, 3))) AS bidder,
           money(rnd(i, 4)) AS price,
           if(rnd(i, 5) % 2 > 0, pick(['Web', 'Mobile', 'Partner', 'Email'], rnd(i, 6)),
              'channel-' || rnd(i, 6) % 10000) AS channel,
           printf('https://example.com/%03x/%03x/%02x/item.htm?channel_id=%d', rnd(i, 7) >> 20,
                  (rnd(i, 7) >> 8) & 4095, rnd(i, 7) & 255, rnd(i, 6) % 10000) AS url,
           stamp(ms) AS ts
    FROM event WHERE slot > 3
) TO 'bid.csv' (HEADER false);
