\pset null '(null)'

-- json casts as jsonb does, and objectid_try_parse gives the cast's result, or NULL for its error.
CREATE FUNCTION outcome(value text, source regtype, target regtype) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE result text;
BEGIN
    EXECUTE format('SELECT $1::%s::%s::text', source, target) INTO result USING value;
    RETURN result;
EXCEPTION WHEN data_exception THEN
    RETURN SQLSTATE;
END $$;

CREATE TABLE samples AS
SELECT template, replace(template, '#', '507f1f77bcf86cd799439011') AS value
FROM unnest(ARRAY[
    '"#"', '"ObjectId(\"#\")"', '{"$oid": "#"}', ' { "\u0024oid" : "#" } ', '{"$oid": 1, "$oid": "#"}',
    '{"$ref": "users", "$id": {"$oid": "#"}}', '{"$id": "#", "$db": "shop", "$ref": "users"}',
    'null', '{"$ref": "users", "$id": null}',
    '[]', '["#", null, {"$oid": "#"}]', '[["#"]]', '["abc"]',
    '""', '"#0"', '{"$oid": "abc"}', '{"$oid": null}', '{"$oid": "#", "x": 1}', '{"$id": "#"}', '{}',
    '{"$ref": "a", "$id": {"$ref": "b", "$id": "#"}}', '123456789012345678901234', 'true'
]) AS template;

SELECT template, outcome(value, 'json', 'objectid') AS json_cast, objectid_try_parse(value::jsonb)
FROM samples;
SELECT template, outcome(value, 'json', 'objectid[]') AS json_cast FROM samples WHERE value ~ '^[[n]';
SELECT template, target AS differs_from_jsonb
FROM samples, unnest('{objectid, objectid[]}'::regtype[]) AS target
WHERE outcome(value, 'json', target) IS DISTINCT FROM outcome(value, 'jsonb', target);

-- By assignment.
CREATE TABLE posts (_id objectid, likes objectid[]);
INSERT INTO posts SELECT doc->'_id', doc->'likes'
FROM CAST('{"_id": {"$oid": "507f1f77bcf86cd799439011"}, "likes": ["507f1f77bcf86cd799439012"]}' AS json) AS doc
RETURNING *;

SELECT 'true'::json::objectid;
SELECT '[null, 7]'::json::objectid[];
SELECT '"507f1f77bcf86cd799439011\u0000"'::json::objectid;

-- An untyped argument is text: bare hex is no JSON.
SELECT objectid_try_parse('507f1f77bcf86cd799439011') AS literal, objectid_try_parse(NULL) AS nothing;
PREPARE untyped AS SELECT objectid_try_parse($1);
SELECT parameter_types FROM pg_prepared_statements;
