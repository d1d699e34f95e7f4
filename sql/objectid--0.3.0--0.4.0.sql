-- From 0.3.0 to 0.4.0. The rules at the top of objectid.sql hold here too.
\echo Use "ALTER EXTENSION objectid UPDATE" to load this file. \quit
