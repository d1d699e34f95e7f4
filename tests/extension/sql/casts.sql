\pset null '(null)'

SELECT castsource::regtype, casttarget::regtype, castcontext FROM pg_cast
WHERE 'objectid'::regtype IN (castsource, casttarget) OR casttarget = 'objectid[]'::regtype
ORDER BY castsource::regtype::text, casttarget::regtype::text;

-- Strings
CREATE TABLE ids (id objectid);
INSERT INTO ids VALUES ('507f1f77bcf86cd799439011'::text), ('507f1f77bcf86cd799439012'::varchar);
INSERT INTO ids VALUES ('507f1f77bcf86cd799439013'::char(30));
INSERT INTO ids VALUES ('507f1f77bcf86cd799439014'::name);
CREATE TABLE strings (a text, b varchar(24), c char(24), d name);
INSERT INTO strings SELECT id, id, id, id FROM ids RETURNING *;
\set VERBOSITY sqlstate
SELECT length(id) FROM ids;
SELECT id = d FROM ids, strings;
\set VERBOSITY default

-- bytea
SELECT '\x507f1f77bcf86cd799439011'::bytea::objectid, '507f1f77bcf86cd799439011'::objectid::bytea;
SELECT '507f1f77bcf86cd799439011'::bytea::objectid;
SELECT ''::bytea::objectid;

-- uuid
SELECT objectid_to_uuid(id), objectid_to_uuid(id, pad => 'right') AS on_the_right
FROM CAST('6248ae64b650c7fd1e041188' AS objectid) AS id;
SELECT objectid_from_uuid('00000000-6248-ae64-b650-c7fd1e041188'),
       objectid_from_uuid('6248ae64-b650-c7fd-1e04-118800000000', 'RIGHT') AS from_the_right;
SELECT objectid_from_uuid('6248ae64-b650-c7fd-1e04-118800000000');
SELECT objectid_from_uuid('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'right');
SELECT objectid_to_uuid('6248ae64b650c7fd1e041188', 'middle');

-- jsonb
SELECT objectid_to_ejson('507f1f77bcf86cd799439011'), objectid_to_ejson('507f1f77bcf86cd799439011')::objectid;
SELECT '[{"$oid": "507f1f77bcf86cd799439011"}, "507f1f77bcf86cd799439012", null,
         {"$ref": "users", "$id": {"$oid": "507f1f77bcf86cd799439013"}, "$db": "shop"},
         {"$ref": "users", "$id": "507f1f77bcf86cd799439014"}, {"$ref": "users", "$id": null}]'::jsonb::objectid[] AS mixed;
SELECT (doc->'missing')::objectid AS missing, (doc->'none')::objectid AS none, (doc->'none')::objectid[] AS no_list,
       (doc->'empty')::objectid[] = '{}' AS empty, (doc->>'_id')::objectid AS via_text
FROM CAST('{"_id": {"$oid": "507f1f77bcf86cd799439011"}, "none": null, "empty": []}' AS jsonb) AS doc;
CREATE TABLE posts (_id objectid, author objectid, likes objectid[]);
SELECT * FROM jsonb_populate_record(NULL::posts, '{"_id": {"$oid": "507f1f77bcf86cd799439011"},
    "author": "507f1f77bcf86cd799439012", "likes": [{"$oid": "507f1f77bcf86cd799439013"}, null]}');

-- A toasted document, by assignment.
CREATE TABLE documents AS
SELECT jsonb_agg(objectid_to_ejson(left(md5(n::text), 24)) ORDER BY n) AS doc FROM generate_series(1, 5000) AS n;
INSERT INTO posts (_id, likes) SELECT doc->0, doc FROM documents
RETURNING _id = likes[1] AS first, likes[5000] = left(md5('5000'), 24) AS last;

SELECT '650000000000000000000e12'::jsonb::objectid;
SELECT 'true'::jsonb::objectid;
SELECT '"abc"'::jsonb::objectid;
SELECT '{"$oid": 1}'::jsonb::objectid;
SELECT '{"$oid": "507f1f77bcf86cd799439011", "x": 1}'::jsonb::objectid;
SELECT '{"$id": "507f1f77bcf86cd799439011"}'::jsonb::objectid;
SELECT '{"$ref": "users", "$id": 7}'::jsonb::objectid;
SELECT '["507f1f77bcf86cd799439011"]'::jsonb::objectid;
SELECT '"507f1f77bcf86cd799439011"'::jsonb::objectid[];
SELECT '[null, "abc"]'::jsonb::objectid[];
SELECT '[[]]'::jsonb::objectid[];
