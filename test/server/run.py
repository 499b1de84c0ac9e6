"""Runs this folder's test_*.py, printing one TAP line a test."""

import argparse
import signal
import sys
import unittest
from pathlib import Path


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def is_slow(test):
    return getattr(getattr(test, test.id().rpartition(".")[2], None), "slow", False)


class TapResult(unittest.TestResult):
    def addSuccess(self, test):
        print(f"ok - {test.id()}", flush=True)

    def addSkip(self, test, reason):
        print(f"ok - {test.id()} # SKIP {reason}", flush=True)

    def addError(self, test, error):
        super().addError(test, error)
        details = self.errors[-1][1].splitlines()
        print(f"not ok - {test.id()}", *(f"# {line}" for line in details), sep="\n", flush=True)

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(subtest, error)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run tests whose names hold one of these")
    parser.add_argument("--slow", action="store_true", help="run the tests marked @slow instead")
    arguments = parser.parse_args()

    # An ordinary exit removes the servers.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    tests = [
        test
        for test in flatten(unittest.defaultTestLoader.discover(Path(__file__).parent))
        if is_slow(test) == arguments.slow
        and any(name in test.id() for name in arguments.names or [""])
    ]
    if arguments.names and not tests:
        sys.exit("no test has such a name")
    if not tests:
        print("ok # SKIP no tests")
    sys.exit(not unittest.TestSuite(tests).run(TapResult()).wasSuccessful())


if __name__ == "__main__":
    main()
