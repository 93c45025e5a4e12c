"""The runs that the app's tests draw. Each is the one before it, carried on."""

from tests.support.events import began, done, ended, failed, plan, progress, said, start

CONCURRENT = [
    began("release.py"),
    plan(build_the_release="in_progress", publish="pending"),
    start("search", "web_search", 0.5, query="changelog format"),
    done("search", "5 results", 1.7),
    start("model", "download_file", 2.0, url="model.bin"),
    start("index", "download_file", 2.0, url="index.db"),
    start("build", "run_build", 3.0, command="make all"),
    start("tests", "run_tests", 4.0, path="tests/"),
    progress("build", "compiling parser.c", 5.0),
    progress("tests", "test_signup \x1b[32mPASSED\x1b[0m\ntest_login \x1b[32mPASSED\x1b[0m", 11.0, progress=0.21),
    progress("index", "3 of 8 MB", 11.5, progress=0.375),
    progress("model", "41 of 64 MB", 12.0, progress=0.64),
]
FAILURE = [
    *CONCURRENT,
    progress("build", "parser.c:12: list[int] is not a type [/]", 12.5, stream="stderr"),
    failed(
        "build", "exit status 2", 13.0, traceback='Traceback:\n  File "tools.py", line 8, in run_build\nexit status 2'
    ),
]
NESTED = [
    *FAILURE,
    done("index", "8 MB", 14.0),
    start("research", "research", 14.0, agent="release", topic="pricing"),
    start("plans", "fetch_url", 15.0, "research", "scout", url="/plans"),
    start("faq", "fetch_url", 15.0, "research", "scout", url="/faq"),
    done("faq", "12 KB", 16.0),
]
FINISHED = [
    *NESTED,
    done("model", "64 MB", 18.0),
    done("plans", "31 KB", 19.0),
    done("research", "3 plans found", 20.0),
    done("tests", "48 passed", 24.0),
    start("notes", "write_file", 28.0, path="NOTES.md"),
    done("notes", "2 KB", 30.0),
    plan(30.0, build_the_release="completed"),
    said("The tests pass, but the build fails in parser.c.\nI wrote the details to NOTES.md.", 31.0),
    ended(31.0),
]
