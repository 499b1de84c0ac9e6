-- 20,000 card payments of four ordinary kinds, and five planted outliers.

DO $$ BEGIN PERFORM setseed(0.42); END $$;

CREATE TABLE payments (
    id           int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    merchant     text NOT NULL,
    amount       numeric(10, 2) NOT NULL,
    fee          numeric(10, 2) NOT NULL,
    items        int NOT NULL,
    km_from_home numeric(6, 1) NOT NULL,
    planted      text  -- for the reader: it is text, so it is never scored
);

WITH kinds (merchant, payments, amount, fee_rate, item_price, km) AS (
    VALUES ('cafe', 7000, 8, 0.030, 3.5, 6),
           ('grocer', 8000, 60, 0.012, 4, 3),
           ('fuel', 3500, 70, 0.018, 60, 25),
           ('electronics', 1500, 300, 0.022, 180, 15)
), drawn AS MATERIALIZED (
    SELECT merchant, fee_rate, item_price, km,
           amount * exp(0.5 * (random() + random() - 1)) AS amount
    FROM kinds, generate_series(1, payments)
), ordinary AS (
    SELECT merchant, amount, amount * fee_rate * (0.85 + 0.3 * random()),
           ceil(amount / item_price * (0.7 + 0.6 * random())), km * (random() + random()), NULL
    FROM drawn
)
INSERT INTO payments (merchant, amount, fee, items, km_from_home, planted)
SELECT * FROM (
    SELECT * FROM ordinary
    UNION ALL
    VALUES ('grocer', 62, 3.10, 15, 3, 'fee charged four times'),
           ('cafe', 7.5, 0.22, 2, 42, 'coffee far from home'),
           ('cafe', 9, 0.27, 21, 5, '21 items for 9.00'),
           ('electronics', 410, 0.90, 3, 12, 'a tenth of the usual fee'),
           ('grocer', 210, 2.50, 14, 2, 'a small basket at a large price')
) AS all_payments
ORDER BY random();
