CREATE EXTENSION objectid;
\set ECHO none \set QUIET on
\ir ../../sql/migrate.sql
\set ECHO all \set QUIET off

-- Two collections, as mongoexport wrote them.
\! python3 ../stage.py customers.json customers_json
\! python3 ../stage.py orders.json orders_json
SELECT doc FROM orders_json LIMIT 1 \gset
\echo :doc

-- A table is proposed from the documents, and they load exactly or not at all.
SELECT objectid_migrate.propose('customers_json', 'customers') \gexec
SELECT * FROM objectid_migrate.load('customers', 'customers_json');
SELECT objectid_migrate.propose('orders_json', 'orders') \gexec
SELECT * FROM objectid_migrate.load('orders', 'orders_json');

-- An array becomes a child table.
CREATE VIEW order_lines_json AS
SELECT objectid_migrate.children(doc, 'lines') AS doc FROM orders_json;
SELECT objectid_migrate.propose('order_lines_json', 'order_lines') \gexec
SELECT * FROM objectid_migrate.load('order_lines', 'order_lines_json');
ALTER TABLE orders DROP lines;

-- The ids show which table each column refers to.
SELECT from_table, from_column, to_table, matching, dangling FROM objectid_migrate.foreign_keys();
SELECT statement FROM objectid_migrate.foreign_keys() \gexec
ANALYZE;
