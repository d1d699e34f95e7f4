SET DateStyle = ISO;

CREATE TABLE prices (product objectid, valid daterange, PRIMARY KEY (product, valid WITHOUT OVERLAPS));
CREATE TABLE offers (product objectid, valid daterange, FOREIGN KEY (product, PERIOD valid) REFERENCES prices);
INSERT INTO prices VALUES
    (repeat('a', 24), '[2025-01-01, 2025-02-01)'),
    (repeat('a', 24), '[2025-02-01, 2025-03-01)'),
    (repeat('b', 24), '[2025-01-01, 2025-02-01)');
INSERT INTO prices VALUES (repeat('a', 24), '[2025-02-20, 2025-04-01)');
INSERT INTO offers VALUES (repeat('a', 24), '[2025-01-20, 2025-02-10)');
INSERT INTO offers VALUES (repeat('b', 24), '[2025-01-20, 2025-02-10)');
SELECT * FROM offers;
