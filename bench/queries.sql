-- The benchmark's queries, after Nexmark. Each starts at a line of `-- name:`. DuckDB runs the same text,
-- unless a line of `-- twin` is followed by a batch query with the same answer.

-- name: q0
-- Every bid, untouched: the cost of reading alone.
SELECT auction, bidder, price, channel, url, ts FROM bid;

-- name: q1
-- Every bid, with its price turned from dollars into euros.
SELECT auction, bidder, 0.908 * price AS euros, channel, url, ts FROM bid;

-- name: q2
-- The bids on one auction in 123.
SELECT auction, price FROM bid WHERE auction % 123 = 0;

-- name: q3
-- Sellers from three western states, with each auction they open in category 10.
SELECT p.name, p.city, p.state, a.id
FROM auction a JOIN person p ON a.seller = p.id
WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA');

-- name: q4
-- For each category, the mean of its auctions' best bids.
SELECT category, avg(best) AS mean
FROM (SELECT a.id, a.category, max(b.price) AS best
      FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
      GROUP BY a.id, a.category) sales
GROUP BY category;

-- name: q5
-- Every 2 seconds, the auction that drew most bids in the last 10, ties included.
SELECT auction, count(*) AS n
FROM bid [RANGE 10 SECONDS SLIDE 2 SECONDS]
GROUP BY auction
QUALIFY count(*) = max(count(*)) OVER ();
-- twin
WITH panes AS (SELECT auction, epoch_ms(ts) // 2000 AS pane, count(*) AS n FROM bid GROUP BY ALL),
     counts AS (SELECT auction, pane + k AS w, sum(n) AS n FROM panes, range(5) t(k) GROUP BY ALL)
SELECT auction, n FROM counts
JOIN (SELECT w, max(n) AS top FROM counts GROUP BY w) USING (w) WHERE n >= top;

-- name: q6
-- For each seller, the mean best bid over the ten auctions of theirs that end last.
WITH sales AS (
    SELECT a.id, a.seller, a.expires, max(b.price) AS best
    FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
    GROUP BY a.id, a.seller, a.expires)
SELECT seller, avg(best) AS mean
FROM (SELECT seller, best FROM sales
      QUALIFY row_number() OVER (PARTITION BY seller ORDER BY expires DESC, id DESC) <= 10) latest
GROUP BY seller;

-- name: q7
-- The bids at the top price of each 10 seconds. As in Nexmark, a bid at the very end counts too.
SELECT b.auction, b.price, b.bidder, b.ts, b.url
FROM bid b
JOIN (SELECT max(price) AS top FROM bid [TUMBLE 10 SECONDS]) m
  ON b.price = m.top
 AND b.ts > m.rowtime - INTERVAL '10' SECOND AND b.ts <= m.rowtime + INTERVAL '1 microsecond';
-- twin
WITH b AS MATERIALIZED (SELECT auction, price, bidder, ts, url FROM bid)
SELECT b.* FROM b
JOIN (SELECT epoch_ms(ts) // 10000 * 10000 AS ws, max(price) AS top FROM b GROUP BY ALL) m
  ON b.price = m.top AND epoch_ms(b.ts) BETWEEN m.ws AND m.ws + 10000;

-- name: q8
-- People who signed up and opened an auction in the same 10 seconds.
SELECT DISTINCT p.id, p.name, p.window_start AS ws
FROM person p [TUMBLE 10 SECONDS] JOIN auction a [TUMBLE 10 SECONDS] ON p.id = a.seller;
-- twin
SELECT id, name, epoch_ms(w * 10000) AS ws
FROM (SELECT DISTINCT id, name, epoch_ms(ts) // 10000 AS w FROM person)
JOIN (SELECT DISTINCT seller AS id, epoch_ms(ts) // 10000 AS w FROM auction) USING (id, w);

-- name: q9
-- Each auction with its leading bid: the highest made while it ran, and of those the earliest.
SELECT a.id, a.item, a.initial_bid, a.reserve, a.ts, a.expires, a.seller, a.category,
       b.bidder, b.price, b.ts AS bid_ts
FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
QUALIFY row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.ts, b.bidder) = 1;

-- name: q10
-- Every bid with its day and minute. Nexmark also writes a folder for each minute.
SELECT auction, bidder, price, url, ts, ts::DATE AS d, to_char(ts, 'HH24:MI') AS hm FROM bid;
-- twin
SELECT auction, bidder, price, url, ts, ts::DATE AS d, strftime(ts, '%H:%M') AS hm FROM bid;

-- name: q11
-- How many bids each bidder makes before pausing for more than 10 seconds.
SELECT bidder, count(*) AS n, window_start AS opened, window_end AS closed
FROM bid [PARTITION BY bidder SESSION 10 SECONDS];
-- twin
WITH marked AS (SELECT bidder, ts, coalesce(ts - lag(ts) OVER (PARTITION BY bidder ORDER BY ts)
                                            > INTERVAL 10 SECOND, true)::INT AS opens FROM bid),
     numbered AS (SELECT bidder, ts, sum(opens) OVER (PARTITION BY bidder ORDER BY ts) AS s FROM marked)
SELECT bidder, count(*) AS n, min(ts) AS opened, max(ts) + INTERVAL 10 SECOND AS closed
FROM numbered GROUP BY bidder, s;

-- name: q12
-- Bids per bidder in each 10 seconds. Nexmark means arrival time, which would give no fixed answer.
SELECT bidder, count(*) AS n, window_start AS opened, window_end AS closed
FROM bid [TUMBLE 10 SECONDS]
GROUP BY bidder;
-- twin
SELECT bidder, n, epoch_ms(w * 10000) AS opened, epoch_ms(w * 10000 + 10000) AS closed
FROM (SELECT bidder, epoch_ms(ts) // 10000 AS w, count(*) AS n FROM bid GROUP BY ALL);

-- name: q13
-- Every bid with a label looked up in a fixed relation of 10,000 rows.
SELECT b.auction, b.bidder, b.price, b.ts, labels.label
FROM bid b
JOIN (SELECT n, 'label-' || n::TEXT AS label FROM generate_series(0, 9999) AS g(n)) labels
  ON labels.n = b.auction % 10000;

-- name: q14
-- Large bids in euros, with the part of the day and the number of c's in the URL.
SELECT auction, bidder, 0.908 * price AS euros,
       CASE WHEN extract(hour FROM ts) BETWEEN 8 AND 18 THEN 'day'
            WHEN extract(hour FROM ts) IN (7, 19) THEN 'twilight'
            ELSE 'night' END AS part_of_day,
       ts, length(url) - length(replace(url, 'c', '')) AS cs
FROM bid
WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;

-- name: q15
-- For each day, the bids, different bidders and different auctions, in all and in three price bands.
SELECT ts::DATE AS d,
       count(*) AS bids,
       count(*) FILTER (WHERE price < 10000) AS cheap_bids,
       count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bids,
       count(*) FILTER (WHERE price >= 1000000) AS dear_bids,
       count(DISTINCT bidder) AS bidders,
       count(DISTINCT bidder) FILTER (WHERE price < 10000) AS cheap_bidders,
       count(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bidders,
       count(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS dear_bidders,
       count(DISTINCT auction) AS auctions,
       count(DISTINCT auction) FILTER (WHERE price < 10000) AS cheap_auctions,
       count(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_auctions,
       count(DISTINCT auction) FILTER (WHERE price >= 1000000) AS dear_auctions
FROM bid
GROUP BY d;

-- name: q16
-- The figures of q15 for each channel and day, with the minute of the channel's latest bid.
SELECT channel, ts::DATE AS d, to_char(max(ts), 'HH24:MI') AS latest,
       count(*) AS bids,
       count(*) FILTER (WHERE price < 10000) AS cheap_bids,
       count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bids,
       count(*) FILTER (WHERE price >= 1000000) AS dear_bids,
       count(DISTINCT bidder) AS bidders,
       count(DISTINCT bidder) FILTER (WHERE price < 10000) AS cheap_bidders,
       count(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bidders,
       count(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS dear_bidders,
       count(DISTINCT auction) AS auctions,
       count(DISTINCT auction) FILTER (WHERE price < 10000) AS cheap_auctions,
       count(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_auctions,
       count(DISTINCT auction) FILTER (WHERE price >= 1000000) AS dear_auctions
FROM bid
GROUP BY channel, d;
-- twin
SELECT channel, ts::DATE AS d, strftime(max(ts), '%H:%M') AS latest,
       count(*) AS bids,
       count(*) FILTER (WHERE price < 10000) AS cheap_bids,
       count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bids,
       count(*) FILTER (WHERE price >= 1000000) AS dear_bids,
       count(DISTINCT bidder) AS bidders,
       count(DISTINCT bidder) FILTER (WHERE price < 10000) AS cheap_bidders,
       count(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bidders,
       count(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS dear_bidders,
       count(DISTINCT auction) AS auctions,
       count(DISTINCT auction) FILTER (WHERE price < 10000) AS cheap_auctions,
       count(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_auctions,
       count(DISTINCT auction) FILTER (WHERE price >= 1000000) AS dear_auctions
FROM bid
GROUP BY channel, d;

-- name: q17
-- For each auction and day, its bids in all and in three price bands, and a summary of their prices.
SELECT auction, ts::DATE AS d, count(*) AS n,
       count(*) FILTER (WHERE price < 10000) AS cheap,
       count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling,
       count(*) FILTER (WHERE price >= 1000000) AS dear,
       min(price) AS lo, max(price) AS hi, avg(price) AS mean, sum(price) AS total
FROM bid
GROUP BY auction, d;

-- name: q18
-- Each bidder's latest bid on each auction.
SELECT auction, bidder, price, channel, url, ts FROM bid [PARTITION BY bidder, auction ROWS 1];
-- twin
-- The order of the file breaks ties in time, as the order of arrival does in a stream.
SELECT auction, bidder, price, channel, url, ts
FROM (SELECT *, row_number() OVER () AS seq FROM bid)
QUALIFY row_number() OVER (PARTITION BY bidder, auction ORDER BY ts DESC, seq DESC) = 1;

-- name: q19
-- The ten highest bids on each auction, with their places.
SELECT auction, bidder, price, channel, url, ts,
       row_number() OVER (PARTITION BY auction ORDER BY price DESC, ts, bidder) AS place
FROM bid
QUALIFY place <= 10;
-- twin
-- Weir breaks ties in a ranking by the remaining columns.
SELECT auction, bidder, price, channel, url, ts,
       row_number() OVER (PARTITION BY auction ORDER BY price DESC, ts, bidder, channel, url) AS place
FROM bid
QUALIFY place <= 10;

-- name: q20
-- Every bid on an auction of category 10, with that auction's details.
SELECT b.auction, b.bidder, b.price, b.channel, b.url, b.ts,
       a.item, a.initial_bid, a.reserve, a.ts AS opened, a.expires, a.seller, a.category
FROM bid b JOIN auction a ON b.auction = a.id
WHERE a.category = 10;

-- name: q21
-- Every bid that has a channel number: fixed for the four named channels, else taken from the URL.
SELECT *
FROM (SELECT auction, bidder, price, channel,
             CASE lower(channel) WHEN 'web' THEN '0' WHEN 'mobile' THEN '1'
                                 WHEN 'partner' THEN '2' WHEN 'email' THEN '3'
                                 ELSE substring(url FROM '[?&]channel_id=([^&]*)') END AS channel_id
      FROM bid) numbered
WHERE channel_id IS NOT NULL;
-- twin
-- Where nothing matches, regexp_extract gives '' and substring gives NULL.
SELECT auction, bidder, price, channel,
       CASE lower(channel) WHEN 'web' THEN '0' WHEN 'mobile' THEN '1'
                           WHEN 'partner' THEN '2' WHEN 'email' THEN '3'
                           ELSE regexp_extract(url, '[?&]channel_id=([^&]*)', 1) END AS channel_id
FROM bid
WHERE lower(channel) IN ('web', 'mobile', 'partner', 'email') OR regexp_matches(url, '[?&]channel_id=');

-- name: q22
-- Every bid with the first three folders of its URL.
SELECT auction, bidder, price, channel,
       split_part(url, '/', 4) AS dir1, split_part(url, '/', 5) AS dir2, split_part(url, '/', 6) AS dir3
FROM bid;

-- name: over
-- With every bid, the mean price of that auction's last ten.
SELECT auction, ts, avg(price) OVER (PARTITION BY auction ORDER BY ts ROWS 9 PRECEDING) AS mean FROM bid;
-- twin
SELECT auction, ts, avg(price) OVER (PARTITION BY auction ORDER BY ts, seq ROWS 9 PRECEDING) AS mean
FROM (SELECT auction, price, ts, row_number() OVER () AS seq FROM bid);

-- name: match
-- Three rising bids in a row on one auction in under 10 seconds. WITHIN is inclusive, and times are whole
-- milliseconds.
SELECT a.auction, a.price AS p1, b.price AS p2, c.price AS p3
FROM PATTERN (EVERY a=bid, b=bid[price > a.price], c=bid[price > b.price] WITHIN 9999 ms PARTITION BY auction);
-- twin
SELECT auction, lag(price, 2) OVER w AS p1, lag(price) OVER w AS p2, price AS p3
FROM (SELECT auction, price, ts, row_number() OVER () AS seq FROM bid)
WINDOW w AS (PARTITION BY auction ORDER BY ts, seq)
QUALIFY p1 < p2 AND p2 < p3 AND ts - lag(ts, 2) OVER w < INTERVAL 10 SECOND;
