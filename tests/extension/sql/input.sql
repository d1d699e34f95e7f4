-- Every accepted form is the same id.
SELECT form, form::objectid = '507f1f77bcf86cd799439011' AS same,
       objectid_is_valid(form) AS valid, objectid_try_parse(form) = form::objectid AS parsed
FROM (VALUES
    ('507f1f77bcf86cd799439011'),
    ('507F1F77BCF86CD799439011'),
    ('  507f1f77bcf86cd799439011 '),
    ('ObjectId(507f1f77bcf86cd799439011)'),
    ($$ObjectId('507f1f77bcf86cd799439011')$$),
    ('ObjectId("507f1f77bcf86cd799439011")'),
    ('ObjectID("507f1f77bcf86cd799439011")'),
    ('objectid ( 507f1f77bcf86cd799439011 )'),
    ($$new ObjectId('507f1f77bcf86cd799439011')$$),
    ('new ObjectId("507f1f77bcf86cd799439011")'),
    ($$BSON::ObjectId('507f1f77bcf86cd799439011')$$),
    ('"507f1f77bcf86cd799439011"'),
    ($$'507f1f77bcf86cd799439011'$$),
    ('{"$oid":"507f1f77bcf86cd799439011"}'),
    ('{ "$oid" : "507f1f77bcf86cd799439011" }'),
    ($${'$oid': '507f1f77bcf86cd799439011'}$$)
) AS forms (form);

SELECT E'\t507f1f77bcf86cd799439011\r\n'::objectid AS in_white_space,
       '650000000000000000000e12'::objectid AS not_a_number,
       to_jsonb('650000000000000000000e12'::objectid) AS json;

-- Twelve bytes, stored as they are.
SELECT typlen, typalign, typstorage, pg_column_size(objectid_generate())
FROM pg_type WHERE oid = 'objectid'::regtype;

-- Errors name their cause.
SELECT 'abcdefghijkl'::objectid;
\echo :SQLSTATE
SELECT value::objectid FROM (VALUES ('')) AS v (value);
\set parse 'SELECT objectid_from_text'
:parse('507f1f77bcf86cd79943901');
:parse('507f1f77bcf86cd7994390111');
:parse('507f1f77bcf8');
:parse('507f1f77bcf86cd79943901g');
:parse('507f1f77 bcf86cd799439011');
:parse('0x507f1f77bcf86cd799439011');
:parse('507f1f77bcf86cd799439011,');
:parse('ObjectId(507f1f77bcf86cd799439011');
:parse('507f1f77bcf86cd799439011)');
:parse($$ObjectId("507f1f77bcf86cd799439011')$$);
:parse('ObjectId("507f1f77bcf86cd799439011") x');
:parse('"507f1f77bcf86cd799439011');
:parse('{"$oid": "507f1f77bcf86cd799439011", "x": 1}');
:parse('{"$date": "2024-03-01"}');
:parse('00000000-6248-ae64-b650-c7fd1e041188');
:parse('2024-03-01 10:00');
:parse('%s%n%d');
:parse('507f1f77bcf86cd79943901é');
:parse(E'507f1f77bcf86cd799439011\u00a0');
:parse(E'507f1f77\x01');

-- Megabytes of junk get a short error that splits no character.
:parse(repeat('z', 5000000));
:parse(repeat('a', 5000000));
:parse('x' || repeat('é', 2000000));
SELECT objectid_from_text(repeat(' ', 5000000) || '507f1f77bcf86cd799439011');

-- Bad values can be found without an error, and so in a parallel plan, which has no subtransactions.
CREATE TABLE staged AS
SELECT CASE WHEN n % 10 = 0 THEN 'junk' ELSE lpad(to_hex(n), 24, '0') END AS id
FROM generate_series(1, 1000) AS n;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 1;
EXPLAIN (COSTS OFF) SELECT count(objectid_try_parse(id)) FROM staged;
SELECT count(objectid_try_parse(id)), count(*) FILTER (WHERE NOT objectid_is_valid(id)) AS bad FROM staged;
SELECT objectid_try_parse(NULL) IS NULL AS parsed_is_null, objectid_is_valid(NULL) IS NULL AS valid_is_null;
