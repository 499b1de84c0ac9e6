"""Runs the SQL examples of README.md and docs/*.md: one server and one psql session a page.

A ```text block right after a ```sql block must equal what `psql -q` prints for it, messages
included and trailing spaces aside. An error fails the page unless that block shows it. The
extension is there already, unless the page creates it. Comments, which readers do not see, add:

    <!-- test setup: SQL -->          runs unseen at that point
    <!-- test setting: NAME=VALUE --> a setting for the page's server
    <!-- test needs: EXTENSION -->    skips examples up to the next heading if it is not available
    <!-- test shard HOST: SQL -->     starts another server, runs SQL there, and points HOST at it
    <!-- test on: shards -->          runs the next example on each of those, before the page
"""

import re
import tempfile
import textwrap
import unittest
from dataclasses import dataclass, field

from harness import ROOT, Cluster, has_extension

PARTS = re.compile(
    r"(?P<heading>^#+ )"
    r"|<!-- test (?P<directive>\w+) ?(?P<host>[\w.-]*):(?P<argument>.*?)-->"
    r"|^ *```(?P<language>\w*)\n(?P<code>.*?)^ *```$"
    r"(?:\s*^ *```text\n(?P<output>.*?)^ *```$)?",
    re.MULTILINE | re.DOTALL,
)
SEPARATOR = "-- next example --"
CREATE_LOF = re.compile(r"CREATE EXTENSION (IF NOT EXISTS )?lof\b")
EXTENSION_SETTINGS = {
    "pg_cron": {"shared_preload_libraries": "pg_cron", "cron.use_background_workers": "on"}
}


@dataclass
class Example:
    line: int
    sql: str
    output: str | None = None

    def script(self):
        expects_error = "ERROR:" in (self.output or "")
        return f"\\echo {SEPARATOR}\n\\set ON_ERROR_STOP {int(not expects_error)}\n{self.sql}\n"


@dataclass
class Page:
    examples: list = field(default_factory=list)
    settings: dict = field(default_factory=dict)
    shards: dict = field(default_factory=dict)
    lacks: set = field(default_factory=set)


def read_page(text):
    page, skipping, on_shards = Page(), False, False
    for part in PARTS.finditer(text):
        line = text.count("\n", 0, part.start()) + 1
        directive, argument = part["directive"], (part["argument"] or "").strip()
        if part["heading"]:
            skipping = False
        elif skipping:
            continue
        elif directive == "on" and argument == "shards":
            on_shards = True
        elif part["language"] == "sql" and on_shards:
            page.shards = {host: setup + part["code"] for host, setup in page.shards.items()}
            on_shards = False
        elif part["language"] == "sql":
            page.examples.append(Example(line, textwrap.dedent(part["code"]), part["output"]))
        elif directive == "setup":
            page.examples.append(Example(line, argument))
        elif directive == "setting":
            page.settings.update([argument.split("=", 1)])
        elif directive == "shard":
            page.shards[part["host"]] = argument
        elif directive == "needs" and has_extension(argument):
            page.settings |= EXTENSION_SETTINGS.get(argument, {})
        elif directive == "needs":
            page.lacks.add(argument)
            skipping = True
        elif directive:
            raise ValueError(f"line {line}: unknown directive {directive}")
    return page


def tidy(output):
    return textwrap.dedent("\n".join(line.rstrip() for line in output.splitlines())).strip("\n")


def with_extension(script):
    return script if CREATE_LOF.search(script) else f"CREATE EXTENSION lof;\n{script}"


class Docs(unittest.TestCase):
    maxDiff = None

    def start(self, settings=None):
        cluster = Cluster(settings)
        self.addCleanup(cluster.stop)
        return cluster

    def run_page(self, page):
        script = with_extension("".join(example.script() for example in page.examples))
        for host, setup in page.shards.items():
            shard = self.start()
            shard.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", input=with_extension(setup))
            script = script.replace(f"'{host}'", f"'{shard.host}'")
        cluster = self.start(page.settings)
        with tempfile.TemporaryDirectory() as folder:
            return cluster.run("psql", "-Xq", input=script, cwd=folder, check=False)

    def check_page(self, path):
        page = read_page(path.read_text())
        for name in sorted(page.lacks):
            print(f"ok - {self.id()} # SKIP the examples that need {name}")
        if not page.examples:
            return
        result = self.run_page(page)
        before, *outputs = result.stdout.split(SEPARATOR + "\n")
        if result.returncode or len(outputs) != len(page.examples):
            line = page.examples[len(outputs) - 1].line if outputs else 1
            self.fail(f"{path.name}:{line}: psql stopped:\n{[before, *outputs][-1]}")
        for example, output in zip(page.examples, outputs, strict=True):
            if example.output is not None:
                with self.subTest(f"{path.name}:{example.line}"):
                    self.assertEqual(tidy(example.output), tidy(output), f"psql printed:\n{output}")


for page_path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
    if page_path.exists() and "```sql" in page_path.read_text():
        setattr(Docs, f"test_{page_path.stem}", lambda self, path=page_path: self.check_page(path))
