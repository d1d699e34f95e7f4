CREATE EXTENSION objectid;

CREATE TABLE orders (
    id       objectid PRIMARY KEY DEFAULT objectid_generate(),
    customer objectid NOT NULL,
    item     text NOT NULL,
    total    numeric(8, 2) NOT NULL
);

-- The file is as mongoexport wrote it, with ids as ObjectId(...).
\copy orders FROM 'orders.csv' (FORMAT csv, HEADER)
ANALYZE orders;
