"""Run the unittest tests in a folder, with a line for each as it ends."""

import sys
import time
import unittest

PASSED, FAILED, SKIPPED = "\x1b[32mPASSED\x1b[0m", "\x1b[31mFAILED\x1b[0m", "\x1b[33mSKIPPED\x1b[0m"


def check(folder: str, seconds: float) -> int:
    sys.path.insert(0, "")
    suite = unittest.defaultTestLoader.discover(folder)
    total = suite.countTestCases()

    class Result(unittest.TestResult):
        def startTest(self, test: unittest.TestCase) -> None:
            super().startTest(test)
            self.before = len(self.failures + self.errors), len(self.skipped)
            time.sleep(seconds / total)

        def stopTest(self, test: unittest.TestCase) -> None:
            super().stopTest(test)
            failed, skipped = self.before
            word = FAILED if len(self.failures + self.errors) > failed else PASSED
            word = SKIPPED if len(self.skipped) > skipped else word
            print(f"{test.id().rpartition('.')[2]} {word} [{100 * self.testsRun // total:3}%]")

    result = suite.run(Result())
    faults = [trace for _, trace in result.failures + result.errors]
    if faults or not total:
        print(*faults, f"{len(faults)} of {total} failed" if total else "no tests found", sep="\n", file=sys.stderr)
        return 1
    print(f"{total - len(result.skipped)} passed")
    return 0


if __name__ == "__main__":
    sys.exit(check(sys.argv[1], float(sys.argv[2])))
