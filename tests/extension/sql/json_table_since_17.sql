\pset null '(null)'

-- JSON_VALUE and JSON_TABLE take scalars only, and give NULL for an object unless told to raise.
CREATE TABLE exported AS
SELECT '{"by": {"$oid": "507f1f77bcf86cd799439011"}, "n": {"$numberLong": "7"}}'::jsonb AS doc;

SELECT JSON_VALUE(doc, '$.by' RETURNING objectid) AS wrapped,
       JSON_VALUE(objectid_plain_json(doc), '$.by' RETURNING objectid) AS plain
FROM exported;
SELECT t.* FROM exported, JSON_TABLE(doc, '$' COLUMNS (by objectid, n bigint)) AS t;
SELECT t.* FROM exported, JSON_TABLE(objectid_plain_json(doc), '$' COLUMNS (by objectid, n bigint)) AS t;
SELECT JSON_VALUE(doc, '$.by' RETURNING objectid ERROR ON ERROR) FROM exported;
