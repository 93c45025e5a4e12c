"""The runs that the app's tests draw. Most are the one before, carried on."""

from tests.support.events import (
    began,
    done,
    ended,
    failed,
    message,
    plan,
    priced,
    progress,
    replied,
    requested,
    said,
    start,
    tool_result,
    wants,
    wrote,
)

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

_TASK = message("user", "Why does the release not build?")
RATE_LIMITED = [
    began("python agent.py"),
    requested("r1", at=1.2, messages=[_TASK], system="You look after releases."),
    wrote("r1", at=3.0, writing_call="run_build"),
    replied("r1", 4.0, calls=[wants("build", "run_build", command="make all")], input_tokens=11_900, output_tokens=80),
    priced("r1", 0.0157),
    start("build", "run_build", 4.0, command="make all"),
    failed("build", "exit status 2", 6.1),
    requested("r2", at=6.2, previous_id="r1", kept=1, messages=[tool_result("build", "exit status 2")]),
    replied("r2", 6.4, "Rate limit reached for requests", 429, retry_after_s=4),
]
STREAMING = [
    *RATE_LIMITED,
    requested("r3", at=10.4, previous_id="r2", kept=2),
    wrote("r3", at=11.0, writing_call="explain_log"),
    replied(
        "r3", 11.6, calls=[wants("explain", "explain_log", path="build.log")], input_tokens=12_400, output_tokens=61
    ),
    priced("r3", 0.0161),
    start("explain", "explain_log", 11.7, path="build.log"),
    requested("r4", "gpt-5-mini", 11.8, "explain", messages=[message("user", "Explain this log.")]),
    wrote("r4", "The build stops in parser.c, at line 12. The file uses a type that is declared in a header ", 12.5),
    wrote("r4", "which the makefile no longer generates, so the compiler fails because", 14.9),
]
ANSWERED = [
    *STREAMING,
    replied("r4", 16.0, input_tokens=3_200, output_tokens=140),
    priced("r4", 0.0011),
    done("explain", "a header is missing", 16.1),
    requested("r5", at=16.2, previous_id="r3", kept=2, messages=[tool_result("explain", "a header is missing")]),
    wrote("r5", "The makefile no longer generates `types.h`.", 17.0),
    replied("r5", 21.0, input_tokens=12_900, cached_tokens=11_000, output_tokens=210),
    priced("r5", 0.0059),
    ended(21.3),
]
INFERRED = [
    began("python loop.py"),
    requested("r1", "claude-sonnet-4-5", 0.8, messages=[message("user", "Compare the weather.")], stream=False),
    replied(
        "r1",
        3.0,
        calls=[wants("c1", "get_weather", city="Oslo"), wants("c2", "get_weather", city="Lima")],
        input_tokens=620,
        output_tokens=95,
    ),
    requested(
        "r2",
        "claude-sonnet-4-5",
        5.4,
        previous_id="r1",
        kept=1,
        messages=[tool_result("c1", "4 °C, rain"), tool_result("c2", "no such station", is_error=True)],
        stream=False,
    ),
    replied("r2", 7.5, calls=[wants("c3", "find_station", city="Lima")], input_tokens=790, output_tokens=52),
]


def suite_of(tests):
    """An eval suite on two workers. Each test asks a model and then calls a tool; every 60th fails."""
    events = [began("pytest -n2")]
    for n in range(tests):
        group, at = f"tests/evals/test_refunds.py::test_refund[order-{n}]", 1 + n / 2
        events += [requested(f"r{n}", at=at, group=group), wrote(f"r{n}", f"Looking up order {n}.", at + 0.2)]
        events += [replied(f"r{n}", at + 0.3, input_tokens=900, output_tokens=40), priced(f"r{n}", 0.0015)]
        events.append(start(f"t{n}", "find_order", at + 0.3, group=group, order=f"A-{n}"))
        if n < tests - 2:
            events.append(
                failed(f"t{n}", "no such order", at + 0.5) if n % 60 == 7 else done(f"t{n}", "paid", at + 0.5)
            )
    return events
