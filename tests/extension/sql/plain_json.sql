\pset null '(null)'
\pset format unaligned
\pset tuples_only

-- Each wrapper. No setting changes the result.
SET TimeZone = 'Asia/Kolkata';
SET DateStyle = 'SQL, DMY';
SET bytea_output = escape;
SELECT wrapper, objectid_plain_json(wrapper) FROM jsonb_array_elements('[
    {"$oid": "507F1F77BCF86CD799439011"},
    {"$date": "2024-03-01T10:00:00.5+01:00"},
    {"$date": {"$numberLong": "-1"}},
    {"$date": 1709251200000},
    {"$date": 1.7092512e12},
    {"$date": 1000.0},
    {"$numberInt": "-7"},
    {"$numberLong": "9007199254740993"},
    {"$numberDouble": "1.0E-7"},
    {"$numberDouble": "-Infinity"},
    {"$numberDecimal": "19.90"},
    {"$numberDecimal": "+.5"},
    {"$numberDecimal": "5."},
    {"$numberDecimal": "NaN"},
    {"$uuid": "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"},
    {"$binary": {"base64": "oO68mZwLTvi7bWu5vTgKEQ==", "subType": "04"}},
    {"$binary": {"base64": "AP8=", "subType": "00"}},
    {"$binary": "AP8=", "$type": "80"},
    {"$binary": "YWJj", "$type": 0},
    {"$undefined": true},
    {"$symbol": "open"}
]') AS wrapper;

-- All else keeps its shape, with its contents made plain.
SELECT objectid_plain_json(value) FROM jsonb_array_elements('[
    null, true, 1.50, "", {}, [], [[], {}], [1],
    {"$ref": "users", "$id": {"$oid": "507f1f77bcf86cd799439011"}},
    {"$timestamp": {"t": 1, "i": 2}},
    {"$regularExpression": {"pattern": "^a", "options": "i"}},
    {"$price": {"$numberInt": "5"}, "$type": "sale", "": [[{"date": {"$date": 0}}]]},
    "{\"$oid\": \"507f1f77bcf86cd799439011\"}"
]');

-- PostgreSQL reads every date back as the same millisecond, to both ends of its range.
SELECT ms, plain, extract(epoch FROM plain::timestamptz - 'epoch'::timestamptz - day * interval '24 hours') * 1000
                  = ms - day * 86400000 AS same
FROM unnest('{-210866803200000, -62135596800001, -62135596800000, -61000000000000, 0,
              253402300799999, 253402300800000, 8640000000000000}'::bigint[]) AS ms,
     LATERAL (SELECT ms / 86400000 AS day,
                     objectid_plain_json(jsonb_build_object('$date', ms)) #>> '{}' AS plain) AS made;
RESET ALL;
SET TimeZone = UTC;
SET DateStyle = ISO;
SELECT (objectid_plain_json('{"$date": 9224318015999999}') #>> '{}')::timestamptz;

-- One statement fills typed columns.
CREATE TABLE orders (
    _id objectid, items objectid[], at timestamptz, count bigint, weight float8, total numeric,
    token uuid, signature bytea, rest jsonb
);
INSERT INTO orders SELECT * FROM jsonb_populate_record(NULL::orders, objectid_plain_json('{
    "_id": {"$oid": "507f1f77bcf86cd799439011"}, "items": [{"$oid": "507f1f77bcf86cd799439012"}, null],
    "at": {"$date": {"$numberLong": "-14182940000"}}, "count": {"$numberLong": "-9223372036854775808"},
    "weight": {"$numberDouble": "Infinity"}, "total": {"$numberDecimal": "1.10E+2"},
    "token": {"$uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
    "signature": {"$binary": {"base64": "AP8=", "subType": "00"}}, "rest": {"n": {"$numberInt": "1"}}
}')) RETURNING *;

-- It is immutable, so documents kept as exported can be indexed.
CREATE TABLE exported AS
SELECT jsonb_build_object('by', objectid_to_ejson(left(md5(n::text), 24)), 'n', n) AS doc
FROM generate_series(1, 1000) AS n;
CREATE INDEX plain ON exported USING gin (objectid_plain_json(doc) jsonb_path_ops);
SET enable_seqscan = off;
PREPARE search AS SELECT doc FROM exported WHERE objectid_plain_json(doc) @> '{"by": "c4ca4238a0b923820dcc509a"}';
EXPLAIN (COSTS OFF) EXECUTE search;
EXECUTE search;

-- An error names the path.
SELECT objectid_plain_json('{"items": [{}, {"a \"b\"\n\u0001": {"$oid": "507f"}}]}');
\echo :SQLSTATE
SELECT objectid_plain_json('{"$oid": "507f1f77bcf86cd799439011", "note": 1}');
SELECT objectid_plain_json('{"at": {"$date": "01/02/2024"}}');
SELECT objectid_plain_json('{"at": {"$date": 1.5}}');
SELECT objectid_plain_json('{"at": {"$date": -210866803200001}}');
\echo :SQLSTATE
SELECT objectid_plain_json('{"at": {"$date": 9224318016000000}}');
SELECT objectid_plain_json('{"at": {"$date": 1e1000}}');
SELECT objectid_plain_json('[{"$numberInt": "2147483648"}]');
\echo :SQLSTATE
SELECT objectid_plain_json('[{"$numberLong": 1}]');
SELECT objectid_plain_json('[{"$numberDouble": "1,5"}]');
SELECT objectid_plain_json('[{"$numberDecimal": "1E+6145"}]');
SELECT objectid_plain_json('[{"$uuid": "507f1f77bcf86cd799439011"}]');
SELECT objectid_plain_json('[{"$binary": {"base64": "AP8=", "subType": "04"}}]');
SELECT objectid_plain_json('[{"$binary": "AP8="}]');

-- A reference that was saved populated, Spark's struct, and an empty string.
SELECT * FROM jsonb_to_record(objectid_plain_json(
    '{"a": {"_id": {"$oid": "660000000000000000000001"}, "name": "x"}}')) AS r (a objectid);
SELECT * FROM jsonb_to_record(objectid_plain_json(
    '{"a": {"oid": "660000000000000000000001"}}')) AS r (a objectid);
SELECT * FROM jsonb_to_record(objectid_plain_json('{"a": ""}')) AS r (a objectid);
