CREATE TABLE loaded (id objectid, note text);
COPY loaded FROM stdin (FORMAT csv, ON_ERROR ignore, LOG_VERBOSITY verbose);
ObjectId(507f1f77bcf86cd799439011),first
legacy-17,skipped
507f1f77bcf86cd799439012,last
\.
SELECT * FROM loaded;
