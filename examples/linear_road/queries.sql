-- Linear Road's tolls and accident alerts, as continuous queries. README.md shows how to run them.

-- Every car reports every 30 seconds. Lane 0 is the entrance ramp, 1 to 3 are for travel and 4 is the exit ramp.
-- A segment is a mile long. `pos` is in feet, and rises in direction 0. Time is in seconds, as are all windows.
CREATE STREAM reports (time BIGINT, car INT, speed INT, xway INT, lane INT, dir INT, seg INT, pos INT,
                       WATERMARK FOR time AS time);

CREATE FUNCTION minute_start(t BIGINT) RETURNS BIGINT RETURN t - t % 60;

-- The reports that find a car in a segment where it was not 30 seconds before, unless it is leaving the road.
-- The frame ends before the report's own second, so the report need not wait for the others of that second.
CREATE STREAM entries AS
SELECT time, car, xway, dir, seg
FROM reports
QUALIFY count(*) OVER (PARTITION BY car, xway, dir, seg ORDER BY time RANGE BETWEEN 30 PRECEDING AND 1 PRECEDING) = 0
        AND lane <> 4;

-- A car is stopped if its last four reports are from one place. That holds until its next report is due.
CREATE STREAM stops AS
SELECT time, car, xway, lane, dir, seg, pos
FROM reports
QUALIFY count(*) OVER (PARTITION BY car, xway, lane, dir, pos ORDER BY time RANGE BETWEEN 90 PRECEDING AND 1 PRECEDING) = 3;

-- Two cars that are stopped at one place in a travel lane, and the seconds for which both are known to be.
CREATE STREAM accidents AS
SELECT a.xway, a.dir, a.seg, a.pos, a.time AS first_second, b.time + 29 AS last_second
FROM stops a
JOIN stops b ON b.xway = a.xway AND b.lane = a.lane AND b.dir = a.dir AND b.pos = a.pos
            AND b.car <> a.car AND b.time BETWEEN a.time - 29 AND a.time
WHERE a.lane BETWEEN 1 AND 3;

-- Each segment's traffic in each minute. A car counts once in the average, however often it reports.
CREATE STREAM segment_minutes AS
SELECT xway, dir, seg, count(*) AS cars, avg(speed) AS speed
FROM (SELECT xway, dir, seg, avg(speed) AS speed FROM reports [TUMBLE 60] GROUP BY xway, dir, seg, car) [TUMBLE 60]
GROUP BY xway, dir, seg;

-- What sets the tolls of the minute that starts at `valid_from`: the cars of the minute before, and the latest
-- average velocity, that of the five minutes before. The 1e-9 keeps a whole number from being rounded down.
CREATE STREAM segment_statistics AS
SELECT window_end AS valid_from, xway, dir, seg,
       coalesce(sum(cars) FILTER (WHERE rowtime >= window_end - 60), 0)::INT AS cars,
       floor(avg(speed) + 1e-9)::INT AS lav
FROM segment_minutes [RANGE 300 SLIDE 60]
GROUP BY xway, dir, seg;

-- Each entry, with the nearest accident of the minute before in its own segment or the next four, if there is one.
-- A sliding window is a relation, which a row looks up at once. 150 seconds reach back to any such accident.
CREATE STREAM checked_entries AS
SELECT e.*,
       (SELECT arg_min(a.seg, abs(a.seg - e.seg))
        FROM accidents [RANGE 150] a
        WHERE a.xway = e.xway AND a.dir = e.dir
          AND CASE e.dir WHEN 0 THEN a.seg - e.seg ELSE e.seg - a.seg END BETWEEN 0 AND 4
          AND a.first_second < minute_start(e.time) AND a.last_second >= minute_start(e.time) - 60) AS accident_seg
FROM entries e;

CREATE STREAM alerts AS
SELECT time, car, xway, dir, seg, accident_seg FROM checked_entries WHERE accident_seg IS NOT NULL;

-- Every entry is told its toll, which is 0 unless the segment is congested and the road ahead is clear.
CREATE STREAM tolls AS
SELECT e.time, e.car, e.xway, e.dir, e.seg, s.lav,
       CASE WHEN s.lav < 40 AND s.cars > 50 AND e.accident_seg IS NULL THEN 2 * (s.cars - 50) * (s.cars - 50)
            ELSE 0 END AS toll
FROM checked_entries e
LEFT JOIN segment_statistics [RANGE 61] s
       ON s.xway = e.xway AND s.dir = e.dir AND s.seg = e.seg AND s.valid_from = minute_start(e.time);
