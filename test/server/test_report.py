"""The HTML of lof_report and lof_page, and the SVG of lof_plot, as a parser sees them."""

import math
import re
from xml.etree import ElementTree

from psycopg import errors, sql

from harness import ServerTest

SVG = "{http://www.w3.org/2000/svg}"
TAGS = re.compile(
    "html|head|meta|title|style|body|div|h1|h2|h3|p|b|br|small|table|tr|th|td"
    f"|{re.escape(SVG)}(svg|title|rect|text|tspan|path|circle)"
)
NASTY = "<i>'\"&amp; é 日本 %s"


def parse(page):
    """Stricter than a browser: once its void elements are closed, the page must be XML."""
    return ElementTree.fromstring(re.sub(r"<((meta|br)\b[^>]*)>", r"<\1/>", page))


def text(element):
    return " ".join("".join(element.itertext()).split())


def table(root, kind):
    return [[text(cell) for cell in row] for row in root.find(f".//table[@class='{kind}']")]


def dots(svg):
    paths = (path.get("d") for path in svg.iter(SVG + "path") if path.get("stroke-opacity"))
    return [(float(x), float(y)) for x, y in re.findall(r"M([\d.]+) ([\d.]+)h0", "".join(paths))]


def rings(svg):
    return [tuple(float(c.get(a)) for a in ("cx", "cy", "r")) for c in svg.iter(SVG + "circle")]


class Pages(ServerTest):
    def check(self, markup):
        self.assertLess(len(markup.encode()), 1_000_000)
        self.assertNotRegex(markup, r"(?i)url\(|@import|\bnan\b|\binf\b")
        root = parse(markup)
        for element in root.iter():
            self.assertTrue(TAGS.fullmatch(element.tag), element.tag)
            self.assertEqual([a for a in element.attrib if re.match("on|src|.*href", a)], [])
        for svg in root.iter(SVG + "svg"):
            for x, y, *_ in dots(svg) + rings(svg):
                self.assertTrue(0 <= x <= 440 and 0 <= y <= 310, (x, y))
        return root

    def report(self, arguments):
        return self.check(self.value(f"SELECT lof_report({arguments})"))

    def plot(self, query):
        return self.check(self.value(query))


class Report(Pages):
    def test_agrees_with_the_other_functions(self):
        self.db.execute("""
            CREATE TABLE t (id int PRIMARY KEY, shop int, a float8, b float8);
            INSERT INTO t SELECT i, CASE WHEN i > 5 THEN i % 3 END,
                CASE WHEN i % 50 > 0 THEN tan(i) END, CASE WHEN i % 70 > 0 THEN sin(i * i) END
            FROM generate_series(1, 1000) i
        """)
        for top, method in (7, "lof"), ("NULL", "lof"), (9, "knn"):
            options = f"top => {top}, method => '{method}'"
            root = self.report(f"'t', partition_by => 'shop', {options}")
            scoring = options.partition(",")[2]
            (expected,) = self.rows(f"""
                SELECT count(score), count(*) FILTER (WHERE is_outlier),
                       count(*) FILTER (WHERE status = 'filled'), count(*) - count(score)
                FROM lof_table('t', partition_by => 'shop' {scoring and ","} {scoring})
            """)
            tiles = root.findall(".//*[@class='counts']//td/b")
            self.assertEqual(tuple(int(text(tile)) for tile in tiles), expected)

            listed = [row for row in table(root, "list rows")[1:] if len(row) == 4]
            outliers = self.rows(f"""
                SELECT score, partition, key, reason
                FROM lof_outliers('t', partition_by => 'shop', {options})
                ORDER BY is_outlier DESC, score DESC
            """)
            for row, (score, partition, key, reason) in zip(listed, outliers, strict=True):
                self.assertAlmostEqual(float(row[0]), score, delta=0.006 if score < 1000 else 0.5)
                self.assertEqual(row[1:3], [partition, key])
                self.assertTrue(row[3].startswith(reason), row)

            bars = root.find(f".//*[@class='scores']/{SVG}svg").findall(
                f"{SVG}rect[@fill='#c0281e']"
            )
            self.assertEqual(sum(int(text(bar).split()[0]) for bar in bars), expected[1])
            self.assertEqual(table(root, "list")[-1], ["NULL", "0", "0", "5", "–"])

    def make_orders(self):
        """The same rows on every server, which a seeded random() does not give."""
        self.db.execute("""
            CREATE TABLE t (id int PRIMARY KEY, kind text, amount float8, fee float8, secret text);
            INSERT INTO t
            SELECT i, (ARRAY['web', 'shop'])[1 + i % 2], amount,
                   amount * (0.02 + i * 7919 % 997 / 5e5), 'hidden ' || i
            FROM (SELECT i, 20 + (i * 613 % 401 + i * 379 % 397) / 10.0 AS amount
                  FROM generate_series(1, 2000) i) drawn
        """)

    def test_a_clean_table_takes_one_line(self):
        self.make_orders()
        root = self.report("'t'")
        self.assertEqual(text(root.find(".//*[@class='lead']")), "No outliers among 2,000 rows.")
        self.assertEqual([text(h) for h in root.iter("h2")], ["How the rows were scored"])
        facts = dict(table(root, "facts"))
        self.assertEqual(facts["Columns"], "kind, amount, fee")
        self.assertEqual(facts["Left out"], "id (a key), secret (nearly unique)")

    def test_it_opens_with_the_findings(self):
        self.make_orders()
        self.db.execute("UPDATE t SET fee = 2 * fee WHERE id % 400 = 1 AND amount < 60")
        self.db.execute("UPDATE t SET amount = -999 WHERE id % 400 = 2")
        self.db.execute("UPDATE t SET kind = %s WHERE id IN (3, 4)", (NASTY,))
        for options in "", ", method => 'lof'", ", method => 'lof', partition_by => 'kind'":
            root = self.report(f"'t' {options}")
            cards = root.findall(".//*[@class='finding']")
            findings = self.rows(f"SELECT summary, keys FROM lof_findings('t' {options})")
            self.assertGreater(len(findings), 1)
            for card, (summary, keys) in zip(cards, findings, strict=True):
                self.assertEqual(text(card.find("h3")), summary)
                examples = re.findall(r"\bid (\d+)", text(card.find("div")))
                self.assertTrue(examples and set(examples) <= set(keys), examples)
            self.assertNotRegex(text(root), "hidden|component")

        cards = self.report("'t'").findall(".//*[@class='finding']")
        labels = [{label.text for label in card.iter(SVG + "text")} for card in cards]
        self.assertTrue(any(NASTY in text(card.find("h3")) for card in cards))
        self.assertTrue(any({"fee", "amount"} <= found for found in labels), labels)

    def test_a_picture_is_to_scale(self):
        self.db.execute("""
            CREATE TABLE t AS SELECT i AS id, CASE WHEN i = 50 THEN 110 ELSE i END AS x
            FROM generate_series(1, 50) i
        """)
        card = self.report("'t', 'x', 5, 'id', threshold => 3").find(".//*[@class='finding']")
        self.assertIn("x is 110; its neighbours have 45 to 49", text(card))
        bar = card.find(f".//{SVG}rect[@height='10']")
        ((dot, _, _),) = rings(card)
        gap = (dot - float(bar.get("x"))) / float(bar.get("width"))
        self.assertAlmostEqual(gap, (110 - 45) / (49 - 45), delta=0.1)

    def test_text_stays_text(self):
        names = {part: f"{part} {NASTY}" for part in ("source", "reference", "key", "shop", "x")}
        quoted = {part: sql.Identifier(name) for part, name in names.items()}
        self.db.execute(
            sql.SQL("""
                CREATE TABLE {source} AS SELECT {text} || i AS {key}, {text} AS {shop},
                    i * i * i AS {x}, i AS y FROM generate_series(1, 30) i;
                CREATE TABLE {reference} AS TABLE {source}
            """).format(text=NASTY, **quoted)
        )
        values = {part: name.as_string(self.db) for part, name in quoted.items()}
        call = sql.SQL("{source}, NULL, 3, {key}, {shop}, {reference}, threshold => 0.5")
        arguments = call.format(**values).as_string(self.db)
        title = sql.Literal(f"</title><script>\x01{NASTY}").as_string(self.db)

        root = self.report(f"{arguments}, title => {title}")
        for tag in ("title", "h1"):
            self.assertEqual(root.find(f".//{tag}").text, f"</title><script>\ufffd{NASTY}")
        for name in names.values():
            self.assertIn(name, text(root))
        self.assertIn(names["x"], [label.text for label in root.iter(SVG + "text")])

        ((key, partition, reason, influence, data),) = self.rows(
            f"SELECT key, partition, reason, influence, data"
            f" FROM lof_outliers({arguments}, top => 1)"
        )
        row = next(row for row in table(root, "list rows")[1:] if len(row) == 4)
        self.assertEqual(row[1:3], [NASTY, key])
        self.assertEqual((partition, data[names["key"]]), (NASTY, key))
        self.assertTrue(key.startswith(NASTY) and reason.startswith(names["x"]))
        self.assertEqual(set(influence), {names["x"], "y"})

    def test_other_encodings_give_ascii(self):
        for encoding, title in (("LATIN1", r"caf\351"), ("SQL_ASCII", r"caf\303\251")):
            name = f"{self.dbname}_{encoding.lower()}"
            self.administer(
                f"CREATE DATABASE {name} ENCODING {encoding} LOCALE 'C' TEMPLATE template0"
            )
            self.addCleanup(self.administer, f"DROP DATABASE {name} WITH (FORCE)")
            self.db = self.connect(dbname=name, client_encoding="UTF8")
            self.db.execute("CREATE EXTENSION lof; CREATE TABLE t (id int PRIMARY KEY, x int)")
            page = self.value(f"SELECT lof_report('t', title => E'{title}')")
            self.assertTrue(page.isascii())
            self.assertEqual(parse(page).find(".//h1").text, "café")

    def test_size_at_a_million_rows(self):
        self.db.execute("""
            CREATE UNLOGGED TABLE t AS SELECT i AS id, i % 10000 AS shop, tan(i) AS x,
                sin(i::float8 * i) AS y FROM generate_series(1, 1000000) i
        """)
        whole = text(
            self.report(
                "'t', 'x, y', key_columns => 'id', contamination => 0.01, top => NULL,"
                " method => 'lof'"
            )
        )
        self.assertIn("Not listed: 9,000 of the 10,000 flagged rows", whole)
        parts = text(self.report("'t', key_columns => 'id', partition_by => 'shop'"))
        self.assertIn("room for 100 of the 200,000 rows", parts)
        self.assertIn("Not listed: 9,950 more groups", parts)

    def test_size_with_long_text(self):
        columns = ", ".join(f'sin(i * i * {j}) AS "{j}{"&" * 61}"' for j in range(1, 9))
        self.db.execute(f"""
            CREATE TABLE t AS SELECT repeat('&', 500) || i AS id,
                repeat('&', 500) || i % 100 AS shop, {columns} FROM generate_series(1, 3000) i
        """)
        root = self.report(
            "'t', NULL, 5, 'id', 'shop', threshold => 1, top => 1000, title => repeat('&', 2000000)"
        )
        self.assertRegex(text(root), r"room for \d{2,3} of the 3,000 rows")

    def test_no_all_clear_without_a_column(self):
        self.make_orders()
        root = self.report("'t', '-kind, -amount, -fee'")
        self.assertEqual(text(root.find(".//*[@class='lead']")), "No column could be scored.")

    def test_degenerate_tables(self):
        cases = {
            "1, 1 WHERE false": "no rows to score",
            "1, 1": "No row could be scored",
            "NULL::int, NULL::int FROM generate_series(1, 9)": "missing values: 9 rows",
            "7, 7 FROM generate_series(1, 9)": "No outliers among 9 rows",
            "i / 9, 0 FROM generate_series(1, 9) i": "from 1.00 to Infinity",
            "i * 1.9e307::float8, -i * 1.9e307::float8 FROM generate_series(-9, 9) i": "19 rows",
            "i * 5e-324::float8, 1e15 + i / 8.0 FROM generate_series(-9, 9) i": "19 rows",
            "date '5874897-12-31' - i, i > 3 FROM generate_series(0, 9) i": "10 rows",
            "ARRAY[i, i, 0], now() + i * interval '1 s' FROM generate_series(0, 9) i": "10 rows",
            "ARRAY[i / 9 * 1e300, i, -i], sin(i) FROM generate_series(0, 9) i": "10 rows",
        }
        for query, phrase in cases.items():
            self.db.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (a, b) AS SELECT {query}")
            for columns in ("a", "a, b"):
                with self.subTest(query=query, columns=columns):
                    arguments = f"'t', '{columns}', 2, 'ctid', duplicates => 'infinite'"
                    self.assertIn(phrase, text(self.report(arguments)))
                    self.report(f"{arguments}, method => 'knn', scale => 'none', reference => 't'")


class Page(Pages):
    ROWS = """(VALUES ('a', 2.5, 'first', 'x', NULL), ('b', 7, 'second', NULL, 3),
                      (NULL, NULL, NULL, 'y', 4)) r (key, score, reason, owner, age)"""

    def page(self, call, rows, *parameters):
        return self.check(self.value(f"SELECT lof_page({call}) FROM {rows}", *parameters))

    def test_rows_come_oddest_first_with_their_other_columns(self):
        self.assertEqual(
            table(self.page("r", self.ROWS), "list rows")[1:],
            [
                ["7.00", "b", "second age 3"],
                ["2.50", "a", "first owner x"],
                ["–", "NULL", "owner y · age 4"],
            ],
        )

    def test_an_order_is_kept(self):
        rows = table(self.page("r ORDER BY key", self.ROWS), "list rows")[1:]
        self.assertEqual([row[1] for row in rows], ["a", "b", "NULL"])

    def test_stored_outliers(self):
        self.db.execute("""
            CREATE TABLE t AS SELECT i AS id, tan(i) AS x FROM generate_series(1, 300) i;
            CREATE TABLE kept AS SELECT * FROM lof_outliers('t', 'x', 5, 'id', threshold => 3);
            ALTER TABLE kept DROP influence
        """)
        root = self.page("kept", "kept")
        kept = self.rows("SELECT key, reason, is_outlier FROM kept ORDER BY score DESC")
        for row, (key, reason, is_outlier) in zip(root.findall(".//tr")[1:], kept, strict=True):
            self.assertEqual((text(row[1]), row[0].find("b") is not None), (key, is_outlier))
            self.assertTrue(text(row[2]).startswith(reason))

    def test_text_stays_text(self):
        column = sql.Identifier(NASTY.replace("%", "")).as_string(self.db)
        rows = f"(SELECT 1 AS score, t AS reason, t AS key, t AS {column} FROM text(%s::text) t) r"
        root = self.page("r, reason", rows, NASTY)
        self.assertEqual(root.find(".//h1").text, NASTY)
        self.assertEqual(
            table(root, "list rows")[1][1:], [NASTY, f"{NASTY} {NASTY.replace('%', '')} {NASTY}"]
        )

    def test_no_rows(self):
        root = self.page("r, 'Tonight'", f"{self.ROWS} WHERE false")
        self.assertRegex(text(root.find("body")), "^Tonight .* There are no rows to review.$")

    def test_size(self):
        wide = ", ".join(f"repeat('&', 900) AS c{j}" for j in range(50))
        rows = f"""(SELECT i AS score, repeat('<', 5000) AS reason, {wide}
                    FROM generate_series(1, 1500) i) r"""
        root = self.page("r", rows)
        listed = table(root, "list rows")[1:]
        self.assertEqual(listed[0][0], "1500")
        self.assertIn(f"no room for the other {1500 - len(listed):,} rows", text(root))

    def test_rows_need_a_score_and_a_reason(self):
        with self.assertRaisesRegex(errors.UndefinedColumn, 'no column "reason"'):
            self.page("r", "(SELECT 1 AS score) r")
        with self.assertRaisesRegex(errors.DatatypeMismatch, "not a number"):
            self.page("r", "(SELECT 'high' AS score, 'x' AS reason) r")


class Plot(Pages):
    def test_two_columns_are_the_axes(self):
        svg = self.plot("""
            SELECT lof_plot(r, score)
            FROM (SELECT i AS across, i * i AS up FROM generate_series(1, 30) i) r,
                LATERAL (SELECT nullif(across, 30)::float8) s (score)
        """)
        points = sorted(dots(svg))
        self.assertEqual(len(points), 29)
        (left, bottom), (right, top) = points[0], points[-1]
        for i, (x, y) in enumerate(points, 1):
            self.assertAlmostEqual((x - left) / (right - left), (i - 1) / 28, delta=0.001)
            self.assertAlmostEqual((bottom - y) / (bottom - top), (i * i - 1) / 840, delta=0.001)
        self.assertEqual([ring[:2] for ring in rings(svg)], points[:-4:-1])
        radii = [ring[2] for ring in rings(svg)]
        self.assertTrue(radii[0] > radii[1] > radii[2])
        self.assertLessEqual({"across", "up"}, {label.text for label in svg.iter(SVG + "text")})

    def test_more_columns_are_projected(self):
        """An ellipse with axes of 3 and 1, tilted in five dimensions."""
        svg = self.plot("""
            SELECT lof_plot(ARRAY[u + v, u - v, 7, u + v, u - v], 1)
            FROM generate_series(1, 360) i, LATERAL (SELECT 3 * cosd(i) AS u, sind(i) AS v) e
        """)
        self.assertIn("component 1 (90% of variance)", text(svg))
        self.assertIn("component 2 (10% of variance)", text(svg))
        self.assertEqual(rings(svg), [])
        unit = [
            [2 * (v - min(axis)) / (max(axis) - min(axis)) - 1 for v in axis]
            for axis in zip(*dots(svg), strict=True)
        ]
        for x, y in zip(*unit, strict=True):
            self.assertAlmostEqual(math.hypot(x, y), 1, delta=0.005)

    def test_odd_input(self):
        for rows in ("1, 1 WHERE false", "NULL::int, 1", "1, NULL::int", "1, 'NaN'::float8"):
            self.assertIsNone(self.value(f"SELECT lof_plot(x, s) FROM (SELECT {rows}) t (x, s)"))
        for score in ("'Infinity'::float8", "(i - 20.5) * 'Infinity'::float8", "-i * 4e306"):
            svg = self.plot(f"SELECT lof_plot(i, {score}) FROM generate_series(1, 40) i")
            self.assertEqual(len(dots(svg)), 40)
        growing = self.rows(
            "SELECT lof_plot((i, -i), i) OVER (ORDER BY i) FROM generate_series(1, 3) i"
        )
        self.assertEqual([len(dots(self.check(svg))) for (svg,) in growing], [1, 2, 3])
