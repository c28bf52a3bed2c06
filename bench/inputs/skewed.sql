-- The input of the sections on sketches, in the current directory: $EVENTS rows of a time that counts from 0, a
-- uniform value below a billion, and a value below a million whose frequency falls as its inverse (Zipf's law).

COPY (SELECT t, md5_number_lower(t || 'v') % 1000000000 AS v,
             floor(pow(1e6, md5_number_lower(t || 'z') / pow(2, 64)))::BIGINT AS z
      FROM range(getenv('EVENTS')::BIGINT) g(t)) TO 'skewed.csv' (HEADER false);
