"""Eight pgbench clients call every function at once, while another connection cancels them."""

from concurrent.futures import ThreadPoolExecutor

import calls
from harness import slow
from sample import SampleTest

CLIENTS = 8

# pgbench gives up on an error, so a client asks for its cancel, by taking a numbered lock, only
# where it can catch it. It then repeats the call until the cancel comes.
SETUP = """
    CREATE TABLE cases (id int GENERATED ALWAYS AS IDENTITY, query text, expected text);
    CREATE SEQUENCE turns MINVALUE 0;
    CREATE SEQUENCE tickets;

    CREATE PROCEDURE verify(c cases) LANGUAGE plpgsql AS $$
    DECLARE result text;
    BEGIN
        EXECUTE c.query INTO result;
        ASSERT result = c.expected, c.query;
    END $$;

    CREATE PROCEDURE take_turn() LANGUAGE plpgsql SET client_min_messages = error AS $$
    DECLARE
        turn bigint = nextval('turns');
        c cases = (SELECT cases FROM cases WHERE id = 1 + turn % (SELECT count(*) FROM cases));
    BEGIN
        BEGIN
            PERFORM pg_advisory_xact_lock(nextval('tickets'));
            LOOP CALL verify(c); END LOOP;
        EXCEPTION WHEN query_canceled THEN
        END;
        CALL verify(c);
    END $$;
"""
WAITING = "SELECT objid, pid FROM pg_locks WHERE locktype = 'advisory'"


class Concurrency(SampleTest):
    def run_clients(self, turns):
        self.db.execute(SETUP)
        for function, digest in self.digests().items():
            query = calls.digest(calls.as_text(function))
            self.db.execute("INSERT INTO cases (query, expected) VALUES (%s, %s)", [query, digest])

        options = ["-n", "-f", "-", f"-c{CLIENTS}", f"-t{turns}"]
        pgbench = ThreadPoolExecutor(1).submit(
            self.cluster.run, "pgbench", *options, dbname=self.dbname, input="CALL take_turn();"
        )
        canceled = set()
        while not pgbench.done():
            for ticket, pid in set(self.rows(WAITING)) - canceled:
                self.db.execute("SELECT pg_sleep(random() / 100), pg_cancel_backend(%s)", [pid])
                canceled.add((ticket, pid))
            self.db.execute("SELECT pg_sleep(0.005)")
        self.assertIn(f"processed: {CLIENTS * turns}/{CLIENTS * turns}", pgbench.result().stdout)
        self.assertEqual(len(canceled), CLIENTS * turns)

    def test_pgbench_with_cancels(self):
        self.run_clients(turns=8)

    @slow
    def test_pgbench_with_cancels_and_threads(self):
        self.load(8000)
        self.run_clients(turns=40)
