"""The tools that the other tests rely on do their job."""

import calls
from sample import SampleTest

# PostgreSQL itself calls a type's I/O functions, and those that take `internal`.
CALLABLE = """
    SELECT DISTINCT proname FROM pg_proc p
    JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e'
    JOIN pg_extension e ON e.oid = refobjid AND extname = 'lof'
    WHERE 'internal'::regtype <> ALL (proargtypes)
      AND NOT EXISTS (SELECT FROM pg_type WHERE p.oid IN (typinput, typoutput, typsend))
"""
CALLED_BY_VIEW = """
    SELECT proname FROM pg_proc p
    JOIN pg_depend ON refclassid = 'pg_proc'::regclass AND refobjid = p.oid
    JOIN pg_rewrite r ON classid = 'pg_rewrite'::regclass AND objid = r.oid
    WHERE ev_class = %s::regclass
"""


class Calls(SampleTest):
    def test_every_function_has_a_sample_call(self):
        names = {call: call.removesuffix("_auto") for call in calls.FUNCTIONS}
        self.assertEqual({name for (name,) in self.rows(CALLABLE)}, set(names.values()))
        self.create_views()
        for call, name in names.items():
            self.assertIn((name,), self.rows(CALLED_BY_VIEW, f"view_{call}"))

    def test_held_memory_is_noticed(self):
        idle = self.memory_mark(self.db)
        with self.db.transaction(force_rollback=True):
            self.db.execute(f"DECLARE open CURSOR FOR {calls.as_text('lof')}; FETCH open")
            self.assertNotEqual(self.memory_mark(self.db), idle)
        self.assert_holds_nothing()
