CREATE EXTENSION lof;
\i test/demo/payments.sql
\set ECHO queries

\echo '\n-- 20,005 card payments. Five are planted outliers, whose values are ordinary one by one.\n'
SELECT merchant, count(*), min(amount), max(amount), round(avg(fee), 2) AS mean_fee,
       round(avg(items)) AS mean_items, round(avg(km_from_home)) AS mean_km
FROM payments GROUP BY merchant ORDER BY merchant;

\echo '-- A score for each row. Near 1 is ordinary; the higher, the odder.\n'
SELECT id, merchant, amount, fee, items, km_from_home,
       round((lof((amount, fee, items, km_from_home)) OVER ())::numeric, 2) AS score, planted
FROM payments ORDER BY score DESC LIMIT 8;

\echo '-- From the name of the table, with each kind of merchant scored on its own.\n'
SELECT partition, rank, key, round(score::numeric, 2) AS score, planted
FROM lof_table('payments', partition_by => 'merchant') JOIN payments ON id = key::int
WHERE rank <= 2 ORDER BY partition, rank;

\echo '-- The oddest rows, and why.\n'
SELECT key, round(score::numeric, 2) AS score, reason FROM lof_outliers('payments', top => 5);

\echo '-- The same as a page to forward.\n'
SELECT lof_report('payments', threshold => 3, top => 7, title => 'Card payments to review')
\g (format=unaligned tuples_only) :report

\echo '\nThe report is in' :report
