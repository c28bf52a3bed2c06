-- The input of most server sections, in the current directory: $EVENTS rows of a time that counts from 1, one of
-- 1,000 keys, and one of 10 million values. Keys and values are uniform and independent.

COPY (SELECT t, md5_number_lower(t || 'k') % 1000 AS k, md5_number_lower(t || 'v') % 10000000 AS v
      FROM generate_series(1, getenv('EVENTS')::BIGINT) g(t)) TO 'numbers.csv' (HEADER false);
