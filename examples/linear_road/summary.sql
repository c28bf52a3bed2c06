-- One-shot queries over what queries.sql has emitted so far.

-- The segments that had accidents, and how many alerts named each.
SELECT xway, dir, seg, first_second, last_second, alerts
FROM (SELECT xway, dir, seg, min(first_second) AS first_second, max(last_second) AS last_second
      FROM accidents GROUP BY xway, dir, seg)
LEFT JOIN (SELECT xway, dir, accident_seg AS seg, count(*) AS alerts FROM alerts GROUP BY xway, dir, accident_seg)
USING (xway, dir, seg)
ORDER BY first_second;

-- The five segments that asked the most.
SELECT xway, dir, seg, count(*) AS entries, count(*) FILTER (WHERE toll > 0) AS tolled, max(toll) AS highest
FROM tolls
GROUP BY xway, dir, seg
ORDER BY sum(toll) DESC
LIMIT 5;
