CREATE EXTENSION lof;
\i test/demo/payments.sql
\set ECHO queries

\echo '\n-- 20,000 card payments, with some planted mistakes.\n'
SELECT * FROM payments ORDER BY id LIMIT 3;
SELECT mistake, count(*) FROM planted GROUP BY mistake ORDER BY count DESC;

\echo '-- What is wrong, grouped by cause.\n'
SELECT summary, keys[:3] FROM lof_findings('payments');
SET client_min_messages = warning;

\echo '-- The oddest row of each kind, and why.\n'
SELECT DISTINCT ON (mistake) mistake, key, round(score::numeric, 1) AS score, reason
FROM lof_outliers('payments', top => NULL) LEFT JOIN planted ON id = key::int
ORDER BY mistake, score DESC;

\echo '-- The local outlier factor of two columns, as a window function. Near 1 is ordinary.\n'
SELECT id, amount, fee, round((lof((amount, fee)) OVER ())::numeric, 2) AS score
FROM payments ORDER BY score DESC LIMIT 3;

\echo '-- The findings as a page to forward.\n'
SELECT lof_report('payments', title => 'Card payments to review')
\g (format=unaligned tuples_only) :report

\echo '\nThe report is in' :report
