import sys

import pytest

pytest.importorskip("dotenv")


@pytest.mark.parametrize(("override", "variables"), [(False, {}), (True, {}), (False, {"PYTHONPATH": "other"})])
def test_a_subprocess_gets_the_path_of_a_bare_run_and_is_watched(project, override, variables):
    (project.folder / ".env").write_text("PYTHONPATH=src")
    project.script("with tool_call('child'): print(sys.path)", "child.py")
    script = project.script(f"""
        import dotenv, subprocess
        dotenv.load_dotenv(override={override})
        subprocess.run([sys.executable, "child.py"])
    """)
    bare = project.run([sys.executable, script], env=variables)
    assert project.piped("run", "--record", "run.jsonl", script, env=variables).stdout == bare.stdout
    assert (b"/other'" if variables else b"/src'") in bare.stdout
    assert list(project.calls()) == ["child"]
