-- The input of the section `waiting`, in the current directory: $EVENTS events, of which the first $WAITING open auctions.
-- From then on a bid on an open auction alternates with a new auction, so that as many always wait for a bid.
-- Bids come in a shuffled order, since the order of opening would be kind to the CPU's caches.

SET VARIABLE waiting = getenv('WAITING')::BIGINT;
SET VARIABLE bids = (getenv('EVENTS')::BIGINT - getvariable('waiting')) // 2;

CREATE MACRO stamp(place) AS TIMESTAMP '2026-01-01' + to_milliseconds(place);

CREATE TABLE turn AS
SELECT id, getvariable('waiting') + 2 * row_number() OVER (ORDER BY id // getvariable('waiting'), md5(id::TEXT)) AS place
FROM range(getvariable('bids')) t(id);

COPY (SELECT id, NULL, NULL, NULL, stamp(place), NULL, NULL, NULL
      FROM (SELECT id, id AS place FROM range(getvariable('waiting')) t(id)
            UNION ALL SELECT id + getvariable('waiting'), place + 1 FROM turn)
      ORDER BY place) TO 'auction.csv' (HEADER false);

COPY (SELECT id, NULL, place % 1000, NULL, NULL, stamp(place) FROM turn ORDER BY place) TO 'bid.csv' (HEADER false);

COPY (SELECT 1 WHERE false) TO 'person.csv' (HEADER false);
