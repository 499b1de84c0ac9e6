-- Small data sets with known scores, through the aggregate, both window functions and a table.
CREATE TEMP TABLE cases (what text, k int, options jsonb, rows jsonb, expected float8[]);
\set ECHO none
INSERT INTO cases VALUES
    ('four corners', 2, '{"metric": "manhattan"}',
     '[[0, 0], [1, 0], [1, 1], [0, 3]]',
     '{0.875, 1.33333333333, 0.875, 2.0}'),
    ('five points', 2, '{"metric": "manhattan"}',
     '[[0, 1], [1, 1], [1, 2], [2, 2], [5, 6]]',
     '{1.0, 1.0, 1.0, 1.0, 5.0}'),
    ('baseline set', 2, '{}',
     '[[0], [1], [3], [7], [20]]',
     '{0.916666666667, 1.2, 0.916666666667, 1.83333333333, 4.5}'),
    ('row beside a pile stays finite, spread', 2, '{"duplicates": "spread"}',
     '[[5], [5], [5], [6], [20], [21], [23], [60]]',
     '{1.0, 1.0, 1.0, 1.5, 0.916666666667, 1.2, 0.916666666667, 13.9333333333}'),
    ('row beside a pile stays finite', 2, '{}',
     '[[5], [5], [5], [6], [20], [21], [23], [60]]',
     '{1.0, 1.0, 1.0, 2.225, 0.916666666667, 1.2, 0.916666666667, 13.9333333333}'),
    ('row beside a pile under distinct', 2, '{"duplicates": "distinct"}',
     '[[5], [5], [5], [6], [20], [21], [23], [60]]',
     '{2.225, 2.225, 2.225, 2.225, 0.916666666667, 1.2, 0.916666666667, 13.9333333333}'),
    ('row beside a pile under infinite', 2, '{"duplicates": "infinite"}',
     '[[5], [5], [5], [6], [20], [21], [23], [60]]',
     '{1.0, 1.0, 1.0, Infinity, 0.916666666667, 1.2, 0.916666666667, 13.9333333333}'),
    ('all rows identical', 2, '{}',
     '[[2, 2], [2, 2], [2, 2], [2, 2]]',
     '{1.0, 1.0, 1.0, 1.0}'),
    ('the baseline times 1e-12', 2, '{}',
     '[[0.0], [1e-12], [3e-12], [7e-12], [2e-11]]',
     '{0.916666666667, 1.2, 0.916666666667, 1.83333333333, 4.5}'),
    ('row 1e-4 from a pile, spread', 2, '{"duplicates": "spread"}',
     '[[5], [5], [5], [5.0001], [20], [21], [23], [60]]',
     '{1.0, 1.0, 1.0, 1.5, 0.916666666667, 1.2, 0.916666666667, 13.9333333333}'),
    ('row 1e-4 from a pile', 2, '{}',
     '[[5], [5], [5], [5.0001], [20], [21], [23], [60]]',
     '{1.0, 1.0, 1.0, 2.2499975, 0.916666666667, 1.2, 0.916666666667, 13.9333333333}'),
    ('two equal rows and one other', 1, '{}',
     '[[4, 9], [4, 9], [5, 9]]',
     '{1.0, 1.0, 2.0}'),
    ('LoOP of identical rows', 2, '{"method": "loop"}',
     '[[3], [3], [3], [3], [3], [3]]',
     '{0.0, 0.0, 0.0, 0.0, 0.0, 0.0}'),
    ('LoOP with nPLOF = 0', 1, '{"method": "loop"}',
     '[[0], [1], [10], [11]]',
     '{0.0, 0.0, 0.0, 0.0}'),
    ('ties kept', 1, '{}',
     '[[-3], [-2], [0], [2], [2.5]]',
     '{1.0, 1.0, 3.0, 1.0, 1.0}'),
    ('ties on a grid', 3, '{}',
     '[[0], [10], [20], [30], [40]]',
     '{0.977777777778, 0.977777777778, 1.07142857143, 0.977777777778, 0.977777777778}'),
    ('integer ties', 1, '{}',
     '[[10], [20], [30], [40], [45]]',
     '{1.0, 1.0, 1.5, 1.0, 1.0}'),
    ('decimals tie like integers', 1, '{}',
     '[[0.1], [0.2], [0.3], [0.4], [0.45]]',
     '{1.0, 1.0, 1.5, 1.0, 1.0}'),
    ('both ends tie', 2, '{}',
     '[[-50], [0], [1], [2], [3], [4], [5], [6], [7], [57]]',
     '{33.6666666667, 1.25, 1.25, 0.833333333333, 1.0, 1.0, 0.833333333333, 1.25, 1.25,
      33.6666666667}'),
    ('highest over k = 2..4', 2, '{"k_max": 4}',
     '[[0], [1], [2], [3], [4], [5], [6], [7], [100], [100.5], [101]]',
     '{1.25, 1.25, 1.09027777778, 1.0, 1.0, 1.09027777778, 1.25, 1.25, 16.8995743652,
      16.9223493643, 16.9451243635}'),
    ('one row', 1, '{}',
     '[[0]]',
     '{NULL}'),
    ('k + 1 rows', 3, '{}',
     '[[0], [1], [3], [1000]]',
     '{NULL, NULL, NULL, NULL}'),
    ('epoch seconds score like the baseline', 2, '{}',
     '[[1700000000.0], [1700000001.0], [1700000003.0], [1700000007.0], [1700000020.0]]',
     '{0.916666666667, 1.2, 0.916666666667, 1.83333333333, 4.5}'),
    ('singular covariance', 2, '{"metric": "mahalanobis"}',
     '[[1, 2], [2, 4], [3, 6], [5, 10]]',
     '{0.75, 1.16666666667, 1.04444444444, 1.25}'),
    ('zero vector under cosine is left out', 2, '{"metric": "cosine"}',
     '[[0, 0], [1, 0], [3, 1], [1, 1], [0, 1], [-1, 0]]',
     '{NULL, 0.616252257536, 1.14100673029, 1.26035617899, 1.51047328538, 3.2619397893}'),
    ('NULL features', 2, '{}',
     '[[0], [1], [3], [7], [20], null]',
     '{0.916666666667, 1.2, 0.916666666667, 1.83333333333, 4.5, NULL}'),
    ('NULL element', 2, '{}',
     '[[0], [1], [3], [7], [20], [null]]',
     '{0.916666666667, 1.2, 0.916666666667, 1.83333333333, 4.5, NULL}'),
    ('NaN element', 2, '{}',
     '[[0], [1], [3], [7], [20], ["NaN"]]',
     '{0.916666666667, 1.2, 0.916666666667, 1.83333333333, 4.5, NULL}'),
    ('a square that overflows, and a ratio that is capped', 2, '{}',
     '[[0], [1], [3], [7], [20], [1e+200]]',
     '{0.9166666666666667, 1.2, 0.9166666666666667, 1.8333333333333335, 4.5, 1e+30}'),
    ('LoOP', 2, '{"method": "loop"}',
     '[[0], [1], [3], [7], [20]]',
     '{0.0147321202812, 0.0, 0.0597868130406, 0.257147348889, 0.491044546138}'),
    ('copies but for rounding noise, spread', 2, '{"duplicates": "spread"}',
     '[[0.3], [0.3], [0.30000000000000004], [0.4], [0.5], [0.6], [100]]',
     '{1.0, 1.0, 1.0, 1.29166666667, 1.25, 1.25, 663.0}'),
    ('copies but for rounding noise', 2, '{}',
     '[[0.3], [0.3], [0.30000000000000004], [0.4], [0.5], [0.6], [100]]',
     '{1.0, 1.0, 1.0, 1.04166666667, 0.928571428571, 0.928571428571, 663.0}'),
    ('a stuck ten-column sensor with one spike', 3, '{}',
     '[[1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 1, 1,
      1, 1], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1,
      1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1,
      1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [1, 1,
      1, 1, 1, 1, 1, 1, 1, 1], [9, 9, 9, 9, 9, 9, 9, 9, 9, 9]]',
     '{1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 4.0}'),
    ('a pile under simplified, spread', 2, '{"method": "simplified", "duplicates": "spread"}',
     '[[5], [5], [5], [6], [20], [21], [23], [60]]',
     '{1.0, 1.0, 1.0, 1.5, 1.06666666667, 0.675, 1.45833333333, 20.2666666667}'),
    ('a pile under simplified', 2, '{"method": "simplified"}',
     '[[5], [5], [5], [6], [20], [21], [23], [60]]',
     '{1.0, 1.0, 1.0, 1.328125, 1.06666666667, 0.675, 1.45833333333, 20.2666666667}'),
    ('a pile under loop, spread', 2, '{"method": "loop", "duplicates": "spread"}',
     '[[5], [5], [5], [6], [20], [21], [23], [60]]',
     '{0.0, 0.0, 0.0, 0.0215898309285, 0.00357015596878, 0.0, 0.0145006415705, 0.653835924259}'),
    ('a pile under loop', 2, '{"method": "loop"}',
     '[[5], [5], [5], [6], [20], [21], [23], [60]]',
     '{0.0, 0.0, 0.0, 0.00597391624688, 0.00357151497619, 0.0, 0.0145061607803, 0.654019480596}'),
    ('parallel rows are copies under cosine, spread', 2, '{"metric": "cosine", "duplicates": "spread"}',
     '[[1, 0], [2, 0], [3, 0], [3, 1], [1, 1], [0, 1], [-1, 0.5]]',
     '{1.0, 1.0, 1.0, 1.22474487139, 5.67652702132, 1.73909411729, 2.10073585131}'),
    ('parallel rows are copies under cosine', 2, '{"metric": "cosine"}',
     '[[1, 0], [2, 0], [3, 0], [3, 1], [1, 1], [0, 1], [-1, 0.5]]',
     '{1.0, 1.0, 1.0, 1.13093408857, 1.03591021928, 1.73909411729, 2.10073585131}'),
    ('across the date line', 2, '{"metric": "haversine"}',
     '[[10, 179.9], [10, -179.9], [10.1, 180], [9.8, -180], [10.3, 179.7], [20, 180]]',
     '{0.928131907522, 0.928131907522, 1.16786436894, 1.32192966277, 1.96865069025,
      38.584146179}'),
    ('a sentinel in a mostly zero column', 3, '{"scale": "robust"}',
     '[[0, 0], [1, 0], [2, 0], [3, 0], [4, 0], [5, 0], [6, 0], [7, 40], [8, 0], [9, 0], [10, 0],
      [11, 1], [12, 0], [13, 0], [14, 0], [15, 2], [16, 0], [17, 0], [18, 0], [19, 999999999]]',
     '{1.06790123457, 1.06790123457, 1.04464285714, 0.936507936508, 0.972222222222, 1.0,
      0.952380952381, 58.135700955, 1.03333333333, 1.11607142857, 0.977777777778, 2.07308654115,
      0.977777777778, 1.0119047619, 0.903703703704, 2.70515779675, 1.09523809524, 1.09523809524,
      1.09523809524, 512540344.72}');
\set ECHO all
SET client_min_messages = error;

CREATE TEMP TABLE points AS
SELECT what, id, expected[id],
       CASE WHEN point <> 'null' THEN ARRAY(SELECT jsonb_array_elements_text(point)::float8) END AS v
FROM cases, jsonb_array_elements(rows) WITH ORDINALITY AS p (point, id);

CREATE FUNCTION pg_temp.agree(a float8, b float8) RETURNS boolean LANGUAGE sql
RETURN a IS NOT DISTINCT FROM b OR coalesce(b < 'Infinity' AND abs(a - b) <= 1e-9 * b, false);

CREATE TEMP VIEW one_case AS SELECT * FROM points WHERE what = current_setting('test.what');

CREATE FUNCTION pg_temp.check(c cases, OUT score bool, OUT lof bool, OUT detail bool, OUT tbl bool)
LANGUAGE plpgsql AS $$
DECLARE
    named text := (SELECT string_agg(format(', %I => %L', key, value), '')
                   FROM jsonb_each_text(c.options));
BEGIN
    PERFORM set_config('test.what', c.what, true);
    SELECT bool_and(pg_temp.agree(a, b)) INTO score
    FROM unnest((SELECT lof_score(v, c.k, c.options ORDER BY id) FROM one_case), c.expected) u (a, b);
    EXECUTE format('SELECT bool_and(pg_temp.agree(a, expected)), bool_and(pg_temp.agree((b).score, expected))
                    FROM (SELECT expected, lof(v, %1$s %2$s) OVER () a, lof_detail(v, %1$s %2$s) OVER () b
                          FROM one_case) s', c.k, named) INTO lof, detail;
    EXECUTE format('SELECT bool_and(pg_temp.agree(score, expected))
                    FROM lof_table(''one_case'', ''v'', %s, ''id'' %s)
                    FULL JOIN one_case ON id = key::int', c.k, named) INTO tbl;
END $$;

SELECT what, result.* FROM cases c, pg_temp.check(c) result;
