"""Explanations, findings and reports.

`lof_outliers` is relative to `lof_table`, and `lof_findings` and `lof_report` to `lof_outliers`,
all with the same arguments. `payments` has a uuid key, numeric, money and nullable columns, and 100
bytes of text that only `lof_outliers` reads. `orders` has times and categories, and four days of
its ninety in cents. `lof_plot` is relative to the `lof()` call that gives it its scores.
"""

import tables
from workloads import MILLION, embeddings, mixture, synthetic

PAYMENTS = """
    CREATE UNLOGGED TABLE IF NOT EXISTS payments AS
    SELECT md5(id::text)::uuid AS id, id % 20000 AS shop, repeat('x', 100) AS note,
           round(100 * features[1]::numeric, 2) AS amount, features[2]::numeric::money AS fee,
           CASE WHEN id % 10 > 0 THEN round(random()::numeric, 2) END AS tip
    FROM {}
"""

ORDERS = """
    CREATE UNLOGGED TABLE IF NOT EXISTS orders AS
    SELECT id, id % 20000 AS shop, placed, (ARRAY['web', 'shop', 'phone'])[1 + id % 3] AS channel,
           (1 + 5 * random())::int AS items,
           round(amount * (0.02 + random() / 200)::numeric, 2) AS fee,
           CASE WHEN placed < '2024-01-05' THEN 100 ELSE 1 END * amount AS amount
    FROM (SELECT id, timestamp '2024-01-01' + random() * interval '90 days' AS placed,
                 round(exp(3 + random() + random())::numeric, 2) AS amount
          FROM generate_series(1, 200000) id) drawn
"""


def cases(database):
    """Each case's name, arguments and `top`."""
    million = database.table(MILLION)
    for name, command in ("payments", PAYMENTS.format(million)), ("orders", ORDERS):
        database.execute(command)
        database.settle(name)
    points = f"'{million}', 'features', method => 'lof'"
    payments = "'payments', 'amount, fee, tip', method => 'lof'"
    orders = "'orders', method => 'auto'"
    yield "`auto`, 200,000 orders, 4% flagged", orders, 20
    yield "the same, 10% flagged", f"{orders}, contamination => 0.1", 20
    yield "the same, in 20,000 partitions", f"{orders}, partition_by => 'shop'", 1
    yield "`lof`, 1,000,000 × 2", points, 20
    yield "the same, top 1%", f"{points}, contamination => 0.01", "NULL"
    yield "the same, 10% flagged", f"{points}, contamination => 0.1", 20
    yield "`lof`, 1,000,000 payments", payments, 20
    yield "the same, in 20,000 partitions", f"{payments}, partition_by => 'shop'", 1
    for workload in (synthetic(embeddings, 20_000, 768), synthetic(mixture, 1000, 8)):
        arguments = f"'{database.table(workload)}', 'features', method => 'lof'"
        yield f"`lof`, {tables.size(workload)}", arguments, 20


def run(bench):
    functions = ("`lof_outliers`", "`lof_findings`", "`lof_report`")
    tables.header("Case", "`lof_table`", *(cell for name in functions for cell in (name, "Target")))
    for name, given, top in cases(bench.database):
        base = bench.seconds(f"SELECT sum(score) FROM lof_table({given}, key_columns => 'id')")
        arguments = f"{given}, key_columns => 'id', top => {top}"
        outliers = bench.seconds(f"SELECT sum(score) FROM lof_outliers({arguments})")
        findings = bench.seconds(f"SELECT sum(score) FROM lof_findings({arguments})")
        report = bench.seconds(f"SELECT length(lof_report({arguments}))")
        ratios = (outliers / base, findings / outliers, report / outliers)
        tables.row(name, base, *(cell for ratio in ratios for cell in tables.at_most(ratio, 1.5)))

    scored = f"SELECT features, lof(features) OVER () FROM {bench.database.table(MILLION)}"
    plot = bench.seconds(f"SELECT length(lof_plot(features, lof)) FROM ({scored}) s")
    print(f"\n`lof_plot` on 1,000,000 × 2, with its scoring: {plot / bench.ours(MILLION):.2f}×.")
