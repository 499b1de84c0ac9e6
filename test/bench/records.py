"""Seeded tables like those that people report on, and the mistakes that befall each."""

from dataclasses import dataclass

DRAWS = """
    CREATE OR REPLACE FUNCTION normal(mean float8, deviation float8) RETURNS float8
        RETURN mean + deviation * sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());
    CREATE OR REPLACE FUNCTION one_of(choices text, place float8) RETURNS text
        RETURN split_part(choices, ' ',
                          1 + floor(place * cardinality(string_to_array(choices, ' ')))::int);
"""


@dataclass(frozen=True)
class Mistake:
    kind: str
    change: str  # an UPDATE's SET list
    blamed: str  # the columns that a reason may lead with
    condition: str = "true"


@dataclass(frozen=True)
class Records:
    name: str
    query: str  # over `i`, which counts the rows, and `age`, which grows from 0 to 1
    mistakes: tuple

    def create(self, database, count, seed, table=None):
        table = table or self.name
        database.execute(f"""
            {DRAWS}; SELECT setseed({seed % 1000 / 1000});
            DROP TABLE IF EXISTS {table};
            CREATE UNLOGGED TABLE {table} AS
            WITH series AS NOT MATERIALIZED (
                SELECT i, i::float8 / {count} AS age FROM generate_series(1, {count}) i)
            {self.query};
            ALTER TABLE {table} ADD PRIMARY KEY (id)""")
        return table


ORDERS = Records(
    "orders",
    """
    SELECT i AS id, placed, placed + exp(normal(3, 0.4)) * interval '1 h' AS shipped,
           'shop ' || floor(200 * random() ^ 2) AS shop,
           one_of('Lisbon Porto Madrid Seville Marseille Paris', place) AS city,
           one_of('Portugal Spain France', place) AS country, payment, items,
           round((items * normal(0.8, 0.08))::numeric, 2) AS weight, goods, tax, tip,
           goods + tax + tip AS total, random() < 0.1 AS is_gift,
           CASE WHEN random() < 0.4 THEN ceil(5 * sqrt(1 - random()))::int END AS rating
    FROM (SELECT *, round(goods * 0.21, 2) AS tax,
                 CASE payment WHEN 'cash' THEN 0 ELSE round((5 * random())::numeric, 2) END AS tip
          FROM (SELECT *, round((items * exp(normal(2.5, 0.5)))::numeric, 2) AS goods
                FROM (SELECT i, random() AS place, ceil(9 * (1 - random()) ^ 2)::int AS items,
                             one_of('card card cash voucher', random()) AS payment,
                             timestamp '2024-01-01 08:00' + floor(180 * age) * interval '1 day'
                                 + floor(43200 * random()) * interval '1 s' AS placed
                      FROM series OFFSET 0) drawn OFFSET 0) priced OFFSET 0) taxed""",
    (
        Mistake("wrong unit", "weight = 1000 * weight", "weight"),
        Mistake("filler", "rating = 99", "rating"),
        Mistake("broken relation", "total = total - tax", "total goods tax tip"),
        Mistake("wrong for its kind", "tip = 3, total = total + 3", "tip payment", "tip = 0"),
        Mistake("misspelling", "city = lower(city)", "city"),
        Mistake("wrong category", "country = 'Spain'", "country city", "country <> 'Spain'"),
        Mistake("NULL", "payment = NULL", "payment"),
        Mistake("wrong time", "shipped = shipped - interval '7 days'", "shipped placed"),
    ),
)
READINGS = Records(
    "readings",
    """
    SELECT i AS id, taken, one_of('boiler chiller compressor pump', place) AS machine,
           CASE WHEN power = 0 THEN 'stopped' ELSE 'running' END AS state,
           round(power::numeric, 1) AS power,
           round((power * normal(4.35, 0.05))::numeric, 1) AS amps,
           round(normal(one_of('85 6 55 30', place)::float8, 2)::numeric, 1) AS celsius,
           round(exp(normal(0, 0.3))::numeric, 2) AS vibration
    FROM (SELECT *, CASE WHEN random() < 0.2 THEN 0 ELSE normal(20 + 40 * place, 4) END AS power
          FROM (SELECT i, random() AS place,
                       timestamp '2024-01-01' + floor(age * 5e6) * interval '1 s' AS taken
                FROM series OFFSET 0) drawn OFFSET 0) powered""",
    (
        Mistake("wrong unit", "celsius = celsius * 1.8 + 32", "celsius"),
        Mistake("filler", "vibration = -1", "vibration"),
        Mistake("broken relation", "amps = round(amps * 0.7, 1)", "amps power", "amps > 0"),
        Mistake("wrong for its kind", "celsius = 30", "celsius machine", "machine <> 'pump'"),
        Mistake("misspelling", "machine = machine || ' '", "machine"),
        Mistake("wrong category", "state = 'stopped'", "state power amps", "power > 0"),
        Mistake("NULL", "celsius = NULL", "celsius"),
        Mistake("wrong time", "taken = '1970-01-01'", "taken"),
    ),
)
PAYSLIPS = Records(
    "payslips",
    """
    SELECT i AS id,
           date '2020-01-06' + 7 * floor(200 * age)::int + floor(5 * random())::int AS paid,
           one_of('cleaner clerk clerk nurse nurse engineer surgeon', place) AS job,
           one_of('facilities office office clinic clinic facilities clinic', place) AS department,
           hours, rate, round(hours * rate, 2) AS gross,
           CASE WHEN random() < 0.1 THEN 50 * ceil(exp(normal(1, 0.7))) ELSE 0 END AS bonus
    FROM (SELECT *, one_of('20 32 40 40 40', random())::int + floor(6 * random() ^ 4)::int AS hours,
                 round(normal(1, 0.07)::numeric * one_of('13 19 19 30 30 48 120', place)::int, 2)
                     AS rate
          FROM (SELECT *, random() AS place FROM series OFFSET 0) drawn OFFSET 0) rated""",
    (
        Mistake("wrong unit", "hours = 60 * hours", "hours"),
        Mistake("filler", "bonus = 99999", "bonus"),
        Mistake("broken relation", "gross = round(gross * 1.3, 2)", "gross hours rate"),
        Mistake(
            "wrong for its kind", "rate = 48, gross = 48 * hours", "rate job gross", "rate < 25"
        ),
        Mistake("misspelling", "job = overlay(job PLACING 'x' FROM 3)", "job"),
        Mistake("wrong category", "department = 'office'", "department job", "job = 'nurse'"),
        Mistake("NULL", "rate = NULL", "rate"),
        Mistake("wrong time", "paid = paid + 7 - extract(isodow FROM paid)::int", "paid"),
    ),
)
ALL = ORDERS, READINGS, PAYSLIPS
