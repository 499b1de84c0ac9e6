"""A table partitioned over two other servers through postgres_fdw, beside a local copy of it."""

from harness import Cluster, ServerTest

REGIONS = ["north", "south"]
COLUMNS = "id int, region text, shop int, features float8[]"


class Shards(ServerTest):
    @classmethod
    def setUpClass(cls):
        cls.shards = {region: Cluster() for region in REGIONS}
        for shard in cls.shards.values():
            cls.addClassCleanup(shard.stop)
            with shard.connect() as connection:
                connection.execute(f"CREATE EXTENSION lof; CREATE TABLE part ({COLUMNS})")

    def setUp(self):
        super().setUp()
        self.db.execute(f"""
            CREATE EXTENSION postgres_fdw;
            CREATE TABLE sharded ({COLUMNS}) PARTITION BY LIST (region);
            SET enable_partitionwise_aggregate = on""")
        for region, shard in self.shards.items():
            self.db.execute(f"""
                CREATE SERVER {region} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
                    host '{shard.host}', dbname 'postgres', extensions 'lof',
                    async_capable 'true', batch_size '500');
                CREATE USER MAPPING FOR CURRENT_USER SERVER {region};
                CREATE FOREIGN TABLE {region} PARTITION OF sharded FOR VALUES IN ('{region}')
                    SERVER {region} OPTIONS (table_name 'part')""")
        self.db.execute("""
            CREATE TABLE single AS
            SELECT i AS id, ('{north,south}'::text[])[1 + i % 2] AS region, i % 3 AS shop,
                   ARRAY[tan(i), cos(i * 1.7) * (1 + i % 2)] AS features
            FROM generate_series(1, 3000) i;
            TRUNCATE sharded;
            INSERT INTO sharded TABLE single;
            ANALYZE sharded;
            CREATE TABLE models AS SELECT lof_fit(features) AS model FROM single WHERE id < 600""")

    def check(self, query, function, shards):
        """The query gives one server's rows, and calls the function on that many shards."""
        plan = [line for (line,) in self.rows(f"EXPLAIN (VERBOSE) {query.format('sharded')}")]
        remote = [line for line in plan if "Remote SQL" in line]
        self.assertEqual(len(remote), len(REGIONS))
        self.assertEqual(sum(f"{function}(" in line for line in remote), shards, "\n".join(plan))
        expected = sorted(self.rows(query.format("single")))
        self.assertEqual(sorted(self.rows(query.format("sharded"))), expected)
        self.assertTrue(expected)

    def test_scores_grouped_by_the_partition_key_run_on_the_shards(self):
        for keys in "region", "region, shop":
            query = f"SELECT {keys}, lof_score(features, 10 ORDER BY id) FROM {{}} GROUP BY {keys}"
            self.check(query, "lof_score", 2)

    def test_fits_grouped_by_the_partition_key_run_on_the_shards(self):
        query = """
            SELECT region, lof_fit(ARRAY[features[1], shop], 9, '{{"scale": "robust"}}' ORDER BY id)
            FROM {} GROUP BY region"""
        self.check(query, "lof_fit", 2)

    def test_a_filter_on_a_shared_model_runs_on_the_shards(self):
        query = "SELECT id FROM {} WHERE lof_predict((TABLE models), features) > 1.5"
        self.check(query, "lof_predict", 2)

    def test_an_aggregate_of_predictions_runs_on_the_shards(self):
        query = """
            SELECT region, array_agg(lof_predict((TABLE models), features) ORDER BY id)
            FROM {} GROUP BY region"""
        self.check(query, "lof_predict", 2)

    def test_the_rest_runs_on_the_coordinator(self):
        for function, query in [
            ("lof_score", "SELECT shop, lof_score(features ORDER BY id) FROM {} GROUP BY shop"),
            ("lof_fit", "SELECT region, lof_fit((id, shop) ORDER BY id) FROM {} GROUP BY region"),
            ("lof", "SELECT id, lof(features) OVER (PARTITION BY region ORDER BY id) FROM {}"),
            ("lof_predict", "SELECT id, lof_predict((TABLE models), features) FROM {}"),
            ("lof_predict", "SELECT id FROM {}, models WHERE lof_predict(model, features) > 1.5"),
            (
                "lof_predict_detail",
                "SELECT id FROM {} WHERE (lof_predict_detail((TABLE models), features)).is_outlier",
            ),
        ]:
            with self.subTest(query):
                self.check(query, function, 0)
