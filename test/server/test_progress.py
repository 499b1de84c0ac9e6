"""Long calls report their progress. The calls run side by side, since each takes seconds."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import psycopg

from harness import ServerTest

SLOW_TABLE = "SELECT count(*) FROM lof_table('slow', 'x', 2, 'x')"
SLOW_REPORT = "SELECT lof_report('slow', 'x', 2, 'x')"
SLOW_AGGREGATE = "SELECT lof_score(x, 2) FROM slow"
# Row 70 fails, so a notice must not read ahead.
SLOW_STREAM = """
    SELECT lof_stream(x, 2, 5) OVER () FROM generate_series(1, 70) x
    WHERE pg_sleep(0.1 + 0 / (70 - x))::text = '' LIMIT 56
"""
LONG_SEARCH = """
    SET lof.threads = 1;
    SET statement_timeout = '6s';
    SELECT lof(x, metric => 'minkowski', p => 2.5) OVER () FROM wide
"""


class Progress(ServerTest):
    def notices(self, query):
        messages = []
        connection = self.connect()
        connection.add_notice_handler(lambda notice: messages.append(notice.message_primary))
        with contextlib.suppress(psycopg.errors.QueryCanceled):
            connection.execute(query)
        return "\n".join(messages)

    def test_notices(self):
        self.db.execute("""
            CREATE VIEW slow AS SELECT x, pg_sleep(0.1)::text FROM generate_series(1, 56) x;
            CREATE TABLE wide AS
                SELECT array_agg(random()) AS x FROM generate_series(1, 1500000) i
                GROUP BY i % 50000;
        """)
        queries = [
            SLOW_TABLE,
            SLOW_REPORT,
            SLOW_AGGREGATE,
            SLOW_STREAM,
            LONG_SEARCH,
            f"SET lof.progress = off; {SLOW_TABLE}",
            "SELECT lof_score(x, 2) FROM generate_series(1, 1000) x",
        ]
        with ThreadPoolExecutor(len(queries)) as pool:
            notices = pool.map(self.notices, queries)
        table, report, aggregate, stream, search, turned_off, quick = notices
        self.assertRegex(table, r"^lof_table: reading rows, [1-9]\d% done")
        self.assertRegex(report, r"^lof_report: reading rows, [1-9]\d% done")
        self.assertRegex(aggregate, r"^lof_score: reading rows, [1-9]\d% done")
        self.assertRegex(stream, r"^lof_stream: scoring rows, [1-9]\d* done")
        self.assertRegex(search, r"^lof: finding neighbours, \d+% done")
        self.assertEqual(turned_off, "")
        self.assertEqual(quick, "")
