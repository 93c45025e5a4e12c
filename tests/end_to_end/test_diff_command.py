"""Real runs of forty cases on a loopback model, compared by the command."""

import json
import os
import subprocess
import sys

from tests.support.model_server import ModelServer

AGENT = """
import json, sys, openai
ask, manner = openai.OpenAI().chat.completions.create, sys.argv[1]
tools = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]
for n in sorted(range(40), reverse=sys.argv[2] == "backwards"):
    messages = [{"role": "system", "content": "You decide on refunds."}]
    messages.append({"role": "user", "content": f"Be {manner} about order {n}."})
    while (reply := ask(model="m", messages=messages, tools=tools).choices[0].message).tool_calls:
        messages += [reply, {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": f"order {n} is late"}]
"""
SCRIPT = {
    "strict about order 7.": [[("look_up", {"order": 7})], "Denied"],
    **{f"order {n}.": [[("look_up", {"order": n})], "Approved"] for n in range(40)},
}


def test_a_replay_or_another_order_is_no_difference_and_an_edited_prompt_is(tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    with ModelServer(SCRIPT) as server:

        def toolwatch(*arguments):
            command = [sys.executable, "-m", "toolwatch", *arguments]
            return subprocess.run(command, cwd=tmp_path, env=os.environ | server.env, capture_output=True, text=True)

        def record(name, manner, order, *options):
            ran = toolwatch("run", "--no-history", "--record", name, *options, "agent.py", manner, order)
            assert ran.returncode == 0, ran.stderr

        record("a", "kind", "forwards")
        record("b", "kind", "backwards")
        record("c", "strict", "backwards")
        record("replayed", "kind", "forwards", "--replay", "a")
        assert len(server.requests) == 3 * 80

    replayed = toolwatch("diff", "--exit-code", "a", "replayed")
    assert (replayed.returncode, replayed.stdout.count("80 requests replayed at no cost")) == (0, 1)
    same = toolwatch("diff", "--exit-code", "a", "b")
    assert (same.returncode, "both runs made the same 40 tool calls" in same.stdout) == (0, True)
    edited = toolwatch("diff", "--exit-code", "a", "c")
    assert edited.returncode == 1
    assert "  Be [-kind-]{+strict+} about order 39.\n" in edited.stdout
    assert 'Answer, in "Be strict about order 7."\n  [-Approved-]{+Denied+}\n' in edited.stdout
    listed = toolwatch("diff", "--json", "a", "c")
    assert listed.returncode == 0
    assert [change["kind"] for change in json.loads(listed.stdout)["changes"]] == ["prompt"] * 40 + ["answer"]
