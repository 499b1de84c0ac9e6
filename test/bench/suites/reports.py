"""Explanations and reports, relative to `lof_table` with the same arguments.

`payments` has a uuid key, numeric, money and nullable columns, and 100 bytes of text that only
`lof_outliers` reads. `lof_plot` is relative to the `lof()` call that gives it its scores.
"""

import tables
from workloads import MILLION, embeddings, mixture, synthetic

PAYMENTS = """
    CREATE UNLOGGED TABLE IF NOT EXISTS payments AS
    SELECT md5(id::text)::uuid AS id, id % 10000 AS shop, repeat('x', 100) AS note,
           round(100 * features[1]::numeric, 2) AS amount, features[2]::numeric::money AS fee,
           CASE WHEN id % 10 > 0 THEN round(random()::numeric, 2) END AS tip
    FROM {}
"""


def cases(database):
    """Each case's name, arguments and `top`."""
    million = database.table(MILLION)
    database.execute(PAYMENTS.format(million))
    database.settle("payments")
    payments = "'payments', 'amount, fee, tip'"
    yield "1,000,000 × 2", f"'{million}', 'features'", 20
    yield "the same, top 1%", f"'{million}', 'features', contamination => 0.01", "NULL"
    yield "1,000,000 payments", payments, 20
    yield "in 10,000 partitions", f"{payments}, partition_by => 'shop'", 20
    for workload in (synthetic(embeddings, 20_000, 768), synthetic(mixture, 1000, 8)):
        yield tables.size(workload), f"'{database.table(workload)}', 'features'", 20


def run(bench):
    tables.header("Case", "`lof_table`", "`lof_outliers`", "Target", "`lof_report`", "Target")
    for name, given, top in cases(bench.database):
        arguments = f"{given}, key_columns => 'id'"
        base = bench.seconds(f"SELECT sum(score) FROM lof_table({arguments})")
        outliers = bench.seconds(f"SELECT sum(score) FROM lof_outliers({arguments}, top => {top})")
        report = bench.seconds(f"SELECT length(lof_report({arguments}, top => {top}))")
        tables.row(
            name, base, *tables.at_most(outliers / base, 1.5), *tables.at_most(report / base, 2)
        )

    scored = f"SELECT features, lof(features) OVER () FROM {bench.database.table(MILLION)}"
    plot = bench.seconds(f"SELECT length(lof_plot(features, lof)) FROM ({scored}) s")
    print(f"\n`lof_plot` on 1,000,000 × 2, with its scoring: {plot / bench.ours(MILLION):.2f}×.")
