"""Secrets in a real run: the program's own output has them, and nothing that toolwatch writes does."""

from toolwatch.store import history

SECRETS = {
    "environment": "env-7Kq2-walnut",
    "loaded later": "dot-9Zp4-walnut",
    "argument": "arg-3Xm8-walnut",
    "hidden field": "fld-5Vn1-walnut",
    "hidden result": "res-2Bc6-walnut",
    "option": "opt-8Hd3-walnut",
}
SCRIPT = """
import subprocess
from dataclasses import dataclass, field

@dataclass
class Login:
    user: str
    phrase: str = field(repr=False)

os.environ["LATE_API_KEY"] = {loaded later!r}

@tracked
def sign_in(login, headers, max_tokens):
    print(login.phrase, headers[0][1].split()[1], os.environ["LATE_API_KEY"], flush=True)
    for letter in os.environ["SHOP_TOKEN"] + "\\n":
        print(letter, end="", flush=True)
    subprocess.run(["sh", "-c", "echo $SHOP_TOKEN"], capture_output=True)
    return Login("bob", {hidden result!r})

@tracked
def fetch(body, note):
    raise ValueError(note)

print(sys.argv[2])
other = sign_in(Login("ann", {hidden field!r}), [("Authorization", "Bearer " + {argument!r})], max_tokens=512)
fetch({argument!r}.encode() * 2_000, other.phrase)
"""


def everything_written(project):
    return "".join(path.read_text() for path in [project.folder / "run.jsonl", *history.folder().iterdir()])


def test_no_secret_reaches_the_recording_or_the_history(project):
    script = project.script(SCRIPT.format_map(SECRETS))
    arguments = ["run", "--record", "run.jsonl", script, "--token", SECRETS["option"]]
    env = {"SHOP_TOKEN": SECRETS["environment"]}
    ran = project.piped(*arguments, env=env)
    assert ran.returncode == 1 and ran.stdout.count(b"walnut") == 5
    written = everything_written(project)
    assert "walnut" not in written and "7Kq2" not in written and "3Xm8" not in written
    assert project.calls()["sign_in"]["arguments"] == {
        "login": {"user": "ann", "phrase": "***"},
        "headers": [["Authorization", "***"]],
        "max_tokens": 512,
    }
    assert project.calls()["fetch"]["error"] == "ValueError: ***"


def test_what_getpass_read_is_masked(project):
    script = project.script("""
        import getpass
        typed = getpass.getpass("Passphrase? ")
        with tool_call("unlock", {"words": typed}): print("trying", typed)
    """)
    terminal = project.on_terminal("run", "--record", "run.jsonl", "--exit-when-done", script)
    terminal.shows("Passphrase?")
    terminal.press("walnut\r")
    assert terminal.exit_code() == 0
    assert "walnut" not in everything_written(project) + terminal.text
    assert project.calls()["unlock"]["arguments"] == {"words": "***"}
