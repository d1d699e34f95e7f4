-- Tables that either edition can hold, with names that need quotes.
CREATE TABLE customers (
    id objectid PRIMARY KEY DEFAULT objectid_generate(),
    referrer objectid REFERENCES customers ON DELETE SET NULL DEFERRABLE,
    CHECK (referrer IS DISTINCT FROM id),
    CONSTRAINT unequal CHECK (referrer <> id)
);
CREATE SCHEMA "Odd; schema";
CREATE TABLE "Odd; schema"."it's %s" (
    "The ""id""" objectid NOT NULL DEFAULT objectid_generate('2020-01-01 00:00+00'),
    customer objectid CONSTRAINT "buyer's" REFERENCES customers,
    products objectid[] DEFAULT '{}',
    n serial,
    UNIQUE ("The ""id""", n)
) PARTITION BY HASH (n);
CREATE TABLE even PARTITION OF "Odd; schema"."it's %s" FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE odd PARTITION OF "Odd; schema"."it's %s" FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE INDEX ON "Odd; schema"."it's %s" USING gin (products);
CREATE INDEX ON "Odd; schema"."it's %s" (customer DESC) WHERE customer IS NOT NULL;
COMMENT ON CONSTRAINT "buyer's" ON "Odd; schema"."it's %s" IS 'who''s paying';
