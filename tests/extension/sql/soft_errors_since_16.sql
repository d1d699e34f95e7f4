SELECT pg_input_is_valid('ObjectId(507f1f77bcf86cd799439011)', 'objectid') AS good,
       pg_input_is_valid('abcdefghijkl', 'objectid') AS bad,
       pg_input_is_valid('{507f1f77bcf86cd799439011,x}', 'objectid[]') AS bad_element;
\x
SELECT * FROM pg_input_error_info('2024-03-01', 'objectid');
