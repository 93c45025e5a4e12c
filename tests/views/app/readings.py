"""Runs with something to read in them, and a way to read a pane."""

import json

from tests.support.events import (
    began,
    done,
    ended,
    frame,
    message,
    priced,
    progress,
    replied,
    requested,
    spawned,
    stack,
    start,
    tool_result,
    user_said,
    wants,
    wrote,
)

TOOLS = [
    {
        "name": "run_build",
        "description": "Build one target.",
        "parameters": {"type": "object", "required": ["target"]},
    }
]
ASKED = wants("b1", "run_build", target="parser")
CONVERSATION = [
    began("fix.py"),
    requested(
        "r1", messages=[message("user", "Why does the build fail?")], system="You fix builds.", tools=TOOLS, at=0.5
    ),
    replied("r1", 2.0, calls=[ASKED], input_tokens=900, output_tokens=30),
    requested(
        "r2",
        at=6.0,
        previous_id="r1",
        kept=1,
        host="api.openai.com",
        messages=[
            message("assistant", ASKED),
            tool_result("b1", '{"target": "parser", "warnings": 2}', name="run_build"),
            message("user", "Here is the screen.", {"type": "file", "media_type": "image/png", "size": 48_200}),
        ],
    ),
    wrote("r2", "The warnings point at one file.", 6.8, reasoning=True),
    wrote("r2", "The header **parser.h** is missing.", 7.5),
    replied(
        "r2", 8.0, calls=[wants("f1", "verdict", fixed=False)], input_tokens=1200, cached_tokens=800, output_tokens=85
    ),
    priced("r2", 0.0042),
    ended(8.5),
]

JSON_RESULT = [
    start("a", "get_issue", number=12),
    done(
        "a",
        json.dumps(
            {
                "number": 12,
                "open": True,
                "assignee": None,
                "labels": ["bug", "parser"],
                "body": "The build fails:\n\n    parser.c:12: unknown type",
                "payload": json.dumps({"retries": 3, "hosts": [{"name": "eu-1"}]}),
            }
        ),
        1.0,
    ),
]
EDIT = [
    start(
        "a",
        "edit_file",
        path="db.py",
        old_string="def connect(url):\n    return open_pool(url)",
        new_string="def connect(url):\n    return open_pool(url, timeout=5)",
    ),
    done(
        "a", "--- a/db.py\n+++ b/db.py\n@@ -87,2 +87,2 @@\n def connect(url):\n-    pool(url)\n+    pool(url, 5)", 1.0
    ),
]
SOURCE = '''import socket


class Pool:
    """Connections to one host."""

    def connect(self, port: int = 5432):
        # No timeout here.
        return socket.create_connection(("db", port))
'''
CODE = [start("a", "read_file", path="db.py"), done("a", SOURCE, 1.0)]
ANSWER = """## Why it fails

The header `parser.h` is **missing**; see [the guide](https://example.com/build).

1. Restore the file.
2. Run the build:

```python
build(target="parser")  # About a minute.
```

| Target | State |
|---|---|
| parser | failing |

> Nothing else changed.
"""
MARKDOWN = [
    began(),
    user_said("Why does the build fail?"),
    requested("r"),
    wrote("r", ANSWER),
    replied("r"),
    ended(2.0),
]
STUCK = [
    start("a", "migrate", database="orders"),
    progress("a", "applying 0007_index", 1.0),
    spawned("a", 4242, "psql -f 0007_index.sql", 1.0),
    stack(
        "a",
        frame("/app/main.py", 12, "main", "agent.run(task)"),
        *(frame("/venv/site-packages/agents/run.py", line, "step", "step()", user=False) for line in (70, 80, 90)),
        frame("/app/tools/db.py", 88, "migrate", 'subprocess.run(["psql", "-f", script], check=True)'),
        frame("/lib/python3.11/subprocess.py", 550, "run", "process.communicate()", user=False),
        frame("/lib/python3.11/subprocess.py", 2011, "_try_wait", "os.waitpid(self.pid, flags)", user=False),
        at=31.0,
    ),
]
LONG_LOG = "\n".join("disk quota exceeded" if n in (2_000, 3_000) else f"row {n} copied" for n in range(5_000))
LARGE = [start("a", "copy_table", table="orders"), done("a", LONG_LOG, 1.0)]


def rows(pane):
    """What a pane has on screen, without its margins."""
    return ["".join(text for text, _ in row).strip() for row in pane.painted]


def marked(pane):
    return [text for row in pane.painted for text, tone in row if tone == "match"]
