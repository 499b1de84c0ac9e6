\set ECHO none
CREATE EXTENSION lof;
\ir payments.sql

\set ECHO all
-- 20,005 card payments. Five are planted outliers, whose values are ordinary one by one.
SELECT merchant, count(*), min(amount), max(amount), round(avg(fee), 2) AS mean_fee,
       round(avg(items)) AS mean_items, round(avg(km_from_home)) AS mean_km
FROM payments GROUP BY merchant ORDER BY merchant;

-- A score for each row. Near 1 is ordinary; the higher, the odder.
SELECT id, merchant, amount, fee, items, km_from_home,
       round((lof((amount, fee, items, km_from_home)) OVER ())::numeric, 2) AS score, planted
FROM payments ORDER BY score DESC LIMIT 8;

-- The same from the table's name alone, with each merchant's payments scored on their own.
SELECT partition, key, round(score::numeric, 2) AS score, round(probability::numeric, 3) AS probability,
       planted
FROM lof_table('payments', partition_by => 'merchant') JOIN payments ON id = key::int
WHERE score > 2.5 ORDER BY score DESC;
\set ECHO none
