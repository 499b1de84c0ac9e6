"""The speed of method auto on orders with 14 columns of times, text, numbers and a boolean.

`lof_outliers` reads the table. scikit-learn's isolation forest, with its default 100 trees, fits
and scores a matrix that is already encoded and in memory.
"""

import functools

import records
import rivals
import tables
from timing import best_in_turns, seconds

PREDICTIONS = 10_000
PREDICT = """
    DO $$ DECLARE model lof_model := (SELECT model FROM order_model); new record; score float8;
    BEGIN
        FOR new IN SELECT * FROM {} LOOP score := lof_predict(model, new); END LOOP;
    END $$
"""


def outliers(table):
    return f"SELECT count(*) FROM lof_outliers('{table}')"


def run(bench):
    database = bench.database
    orders = {}
    for count in 1000, PREDICTIONS, 100_000, 1_000_000:
        orders[count] = records.ORDERS.create(database, count, 1, f"orders_{count}")
        database.settle(orders[count])
    matrix = rivals.encode(database, orders[1_000_000])
    runs = [functools.partial(database.execute, outliers(orders[n])) for n in (100_000, 1_000_000)]
    runs.append(functools.partial(rivals.isolation_forest, matrix))
    tenth, whole, forest = best_in_turns([functools.partial(seconds, run) for run in runs])
    small = bench.seconds(outliers(orders[1000]))
    database.execute(f"""
        DROP TABLE IF EXISTS order_model;
        CREATE TABLE order_model AS SELECT model FROM lof_fit_table('{orders[100_000]}')""")
    predict = bench.seconds(PREDICT.format(orders[PREDICTIONS])) / PREDICTIONS

    print(f"\n1,000,000 rows take {whole:.3g} s, and {forest:.3g} s in the isolation forest.")
    tables.header("Measure", "Result", "Target")
    tables.row("Speed-up over the isolation forest", *tables.at_least(forest / whole, 2))
    tables.row("1,000,000 rows against 100,000", *tables.at_most(whole / tenth, 12))
    tables.row("1,000 rows", *tables.at_most(1e3 * small, 20, " ms"))
    tables.row("One row against a stored model", *tables.at_most(1e6 * predict, 50, " µs"))
