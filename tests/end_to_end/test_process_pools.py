"""The calls of a pool's worker lie under the tool whose work it runs."""

import pytest

PROGRAM = """
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor
    def work(name):
        with tool_call(name): return name
    if __name__ == "__main__":
        context = multiprocessing.get_context({method!r})
        with tool_call("first"):
            pool = {pool}
            assert list(pool.map(work, ["a", "b", "c"])) == ["a", "b", "c"]
        with tool_call("second"):
            list(pool.map(work, ["d"]))
        list(pool.map(work, ["e"]))
        pool.__exit__(None, None, None)
"""


@pytest.mark.parametrize(
    ("method", "pool"),
    [
        ("fork", "context.Pool(1)"),
        ("spawn", "context.Pool(1, maxtasksperchild=1)"),
        ("forkserver", "ProcessPoolExecutor(1, context)"),
    ],
)
def test_each_piece_of_work_brings_its_tool(project, method, pool):
    script = project.script(PROGRAM.format(method=method, pool=pool))
    project.piped("run", "--record", "run.jsonl", script, check=True)
    calls = project.calls()
    first, second = calls["first"]["id"], calls["second"]["id"]
    assert [calls[name]["parent"] for name in "abcde"] == [first, first, first, second, None]


def test_a_worker_with_no_probe_runs_its_work(project):
    script = project.script("""
        import multiprocessing
        if __name__ == "__main__":
            del os.environ["PYTHONPATH"]
            with tool_call("work"), multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(abs, [-1]), pool.apply_async(func=abs, args=[-2]).get())
    """)
    assert project.piped("run", script, check=True).stdout == b"1 2\n"
