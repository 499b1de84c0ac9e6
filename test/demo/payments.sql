-- A month of card payments of four ordinary kinds, and then some mistakes.

DO $$ BEGIN PERFORM setseed(0.42); END $$;

CREATE TABLE payments (
    id       int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    paid_at  timestamp(0) NOT NULL,
    merchant text NOT NULL,
    card     text NOT NULL,
    items    int NOT NULL,
    amount   numeric(10, 2) NOT NULL,
    fee      numeric(10, 2) NOT NULL,
    total    numeric(10, 2) NOT NULL
);

WITH kinds (merchant, payments, amount, item_price) AS (
    VALUES ('cafe', 7000, 8, 3.5), ('grocer', 8000, 60, 4),
           ('fuel', 3500, 70, 60), ('electronics', 1500, 300, 180)
), drawn AS MATERIALIZED (
    SELECT timestamp '2025-03-01 07:00' + floor(31 * random()) * interval '1 day'
               + (random() + random()) * interval '7 hours' AS paid_at,
           merchant, (ARRAY['debit', 'debit', 'credit', 'prepaid'])[1 + floor(4 * random())] AS card,
           round((amount * exp(0.5 * (random() + random() - 1)))::numeric, 2) AS amount,
           item_price * (0.7 + 0.6 * random()) AS item_price, 0.018 + 0.004 * random() AS rate
    FROM kinds, generate_series(1, payments)
)
INSERT INTO payments (paid_at, merchant, card, items, amount, fee, total)
SELECT paid_at, merchant, card, ceil(amount / item_price), amount, fee, amount + fee
FROM drawn, LATERAL (SELECT round((amount * rate)::numeric, 2)) charged (fee)
ORDER BY paid_at;

-- Kept apart from the payments, so that it is not scored.
CREATE TABLE planted AS
SELECT id, mistake
FROM payments, LATERAL (VALUES
    ('a day in cents', merchant = 'electronics' AND paid_at::date = '2025-03-12'),
    ('fee charged four times', id % 2500 = 7),
    ('-999 for unknown', id % 1300 = 11),
    ('fee left out of the total', id % 4000 = 13),
    ('a misspelt card', id % 7000 = 17)
) mistakes (mistake, is_made)
WHERE is_made;

UPDATE payments p SET amount = 100 * amount, fee = 100 * fee, total = 100 * total
FROM planted WHERE planted.id = p.id AND mistake = 'a day in cents';
UPDATE payments p SET fee = 4 * fee, total = amount + 4 * fee
FROM planted WHERE planted.id = p.id AND mistake = 'fee charged four times';
UPDATE payments p SET items = -999
FROM planted WHERE planted.id = p.id AND mistake = '-999 for unknown';
UPDATE payments p SET total = amount
FROM planted WHERE planted.id = p.id AND mistake = 'fee left out of the total';
UPDATE payments p SET card = 'credti'
FROM planted WHERE planted.id = p.id AND mistake = 'a misspelt card';
