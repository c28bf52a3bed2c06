-- The queries of ../../queries.sql in Flink's streaming SQL, with the same answers. A query that is not here has
-- the same text in Flink. Its mean of integers is an integer, hence the casts to DOUBLE.

-- name: q4
SELECT category, AVG(CAST(best AS DOUBLE)) AS mean
FROM (SELECT a.id, a.category, MAX(b.price) AS best
      FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
      GROUP BY a.id, a.category)
GROUP BY category;

-- name: q5
WITH counts AS (
    SELECT auction, window_start, window_end, COUNT(*) AS n
    FROM TABLE(HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
    GROUP BY auction, window_start, window_end)
SELECT c.auction, c.n
FROM counts c
JOIN (SELECT window_start, window_end, MAX(n) AS top FROM counts GROUP BY window_start, window_end) m
  ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.n >= m.top;

-- name: q6
WITH sales AS (
    SELECT a.id, a.seller, a.expires, MAX(b.price) AS best
    FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
    GROUP BY a.id, a.seller, a.expires)
SELECT seller, AVG(CAST(best AS DOUBLE)) AS mean
FROM (SELECT seller, best, ROW_NUMBER() OVER (PARTITION BY seller ORDER BY expires DESC, id DESC) AS place
      FROM sales)
WHERE place <= 10
GROUP BY seller;

-- name: q7
-- With window_time this is an interval join, which forgets old bids.
SELECT b.auction, b.price, b.bidder, b.ts, b.url
FROM bid b
JOIN (SELECT window_time AS closed, MAX(price) AS top
      FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))
      GROUP BY window_start, window_end, window_time) m
  ON b.price = m.top
 AND b.ts > m.closed - INTERVAL '10' SECOND AND b.ts <= m.closed + INTERVAL '0.001' SECOND;

-- name: q8
SELECT p.id, p.name, p.window_start AS ws
FROM (SELECT id, name, window_start, window_end
      FROM TABLE(TUMBLE(TABLE person, DESCRIPTOR(ts), INTERVAL '10' SECOND))
      GROUP BY id, name, window_start, window_end) p
JOIN (SELECT seller, window_start, window_end
      FROM TABLE(TUMBLE(TABLE auction, DESCRIPTOR(ts), INTERVAL '10' SECOND))
      GROUP BY seller, window_start, window_end) a
  ON p.id = a.seller AND p.window_start = a.window_start AND p.window_end = a.window_end;

-- name: q9
SELECT id, item, initial_bid, reserve, ts, expires, seller, category, bidder, price, bid_ts
FROM (SELECT a.*, b.bidder, b.price, b.ts AS bid_ts,
             ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.ts, b.bidder) AS place
      FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires)
WHERE place = 1;

-- name: q10
SELECT auction, bidder, price, url, ts, CAST(ts AS DATE) AS d, DATE_FORMAT(ts, 'HH:mm') AS hm FROM bid;

-- name: q11
SELECT bidder, COUNT(*) AS n,
       SESSION_START(ts, INTERVAL '10' SECOND) AS opened, SESSION_END(ts, INTERVAL '10' SECOND) AS closed
FROM bid
GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND);

-- name: q12
SELECT bidder, COUNT(*) AS n, window_start AS opened, window_end AS closed
FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY bidder, window_start, window_end;

-- name: q13
-- FlinkRunner.java has the function, a look-up in a hash map. Every bid has a label.
SELECT auction, bidder, price, ts, label_of(auction % 10000) AS label FROM bid;

-- name: q14
SELECT auction, bidder, 0.908 * price AS euros,
       CASE WHEN HOUR(ts) BETWEEN 8 AND 18 THEN 'day'
            WHEN HOUR(ts) IN (7, 19) THEN 'twilight'
            ELSE 'night' END AS part_of_day,
       ts, CHAR_LENGTH(url) - CHAR_LENGTH(REPLACE(url, 'c', '')) AS cs
FROM bid
WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;

-- name: q15
SELECT CAST(ts AS DATE) AS d,
       COUNT(*) AS bids,
       COUNT(*) FILTER (WHERE price < 10000) AS cheap_bids,
       COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bids,
       COUNT(*) FILTER (WHERE price >= 1000000) AS dear_bids,
       COUNT(DISTINCT bidder) AS bidders,
       COUNT(DISTINCT bidder) FILTER (WHERE price < 10000) AS cheap_bidders,
       COUNT(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bidders,
       COUNT(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS dear_bidders,
       COUNT(DISTINCT auction) AS auctions,
       COUNT(DISTINCT auction) FILTER (WHERE price < 10000) AS cheap_auctions,
       COUNT(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_auctions,
       COUNT(DISTINCT auction) FILTER (WHERE price >= 1000000) AS dear_auctions
FROM bid
GROUP BY CAST(ts AS DATE);

-- name: q16
SELECT channel, CAST(ts AS DATE) AS d, DATE_FORMAT(MAX(CAST(ts AS TIMESTAMP(3))), 'HH:mm') AS latest,
       COUNT(*) AS bids,
       COUNT(*) FILTER (WHERE price < 10000) AS cheap_bids,
       COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bids,
       COUNT(*) FILTER (WHERE price >= 1000000) AS dear_bids,
       COUNT(DISTINCT bidder) AS bidders,
       COUNT(DISTINCT bidder) FILTER (WHERE price < 10000) AS cheap_bidders,
       COUNT(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_bidders,
       COUNT(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS dear_bidders,
       COUNT(DISTINCT auction) AS auctions,
       COUNT(DISTINCT auction) FILTER (WHERE price < 10000) AS cheap_auctions,
       COUNT(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling_auctions,
       COUNT(DISTINCT auction) FILTER (WHERE price >= 1000000) AS dear_auctions
FROM bid
GROUP BY channel, CAST(ts AS DATE);

-- name: q17
SELECT auction, CAST(ts AS DATE) AS d, COUNT(*) AS n,
       COUNT(*) FILTER (WHERE price < 10000) AS cheap,
       COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling,
       COUNT(*) FILTER (WHERE price >= 1000000) AS dear,
       MIN(price) AS lo, MAX(price) AS hi, AVG(CAST(price AS DOUBLE)) AS mean, SUM(price) AS total
FROM bid
GROUP BY auction, CAST(ts AS DATE);

-- name: q18
SELECT auction, bidder, price, channel, url, ts
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY ts DESC) AS place FROM bid)
WHERE place = 1;

-- name: q19
SELECT *
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, ts, bidder, channel, url) AS place
      FROM bid)
WHERE place <= 10;

-- name: q21
SELECT auction, bidder, price, channel,
       CASE LOWER(channel) WHEN 'web' THEN '0' WHEN 'mobile' THEN '1'
                           WHEN 'partner' THEN '2' WHEN 'email' THEN '3'
                           ELSE REGEXP_EXTRACT(url, '[?&]channel_id=([^&]*)', 1) END AS channel_id
FROM bid
WHERE LOWER(channel) IN ('web', 'mobile', 'partner', 'email') OR REGEXP(url, '[?&]channel_id=');

-- name: q22
SELECT auction, bidder, price, channel,
       SPLIT_INDEX(url, '/', 3) AS dir1, SPLIT_INDEX(url, '/', 4) AS dir2, SPLIT_INDEX(url, '/', 5) AS dir3
FROM bid;

-- name: over
SELECT auction, ts, AVG(CAST(price AS DOUBLE)) OVER (PARTITION BY auction ORDER BY ts ROWS 9 PRECEDING) AS mean
FROM bid;

-- name: match
-- Flink's WITHIN is exclusive.
SELECT *
FROM (SELECT auction, price, ts FROM bid) MATCH_RECOGNIZE (
    PARTITION BY auction ORDER BY ts
    MEASURES A.price AS p1, B.price AS p2, C.price AS p3
    ONE ROW PER MATCH AFTER MATCH SKIP TO NEXT ROW
    PATTERN (A B C) WITHIN INTERVAL '10' SECOND
    DEFINE B AS B.price > A.price, C AS C.price > B.price);
