"""A secret that only a subprocess is given."""


def test_a_secret_in_a_subprocesss_own_environment_is_masked(project):
    script = project.script("""
        import subprocess
        with tool_call("shown"):
            subprocess.run("echo using $DEPLOY_TOKEN", shell=True, env={**os.environ, "DEPLOY_TOKEN": "Zq8vN3xT7bK2"})
        with tool_call("returned") as call:
            call.result = subprocess.check_output("echo $PGPASSWORD", shell=True, env={b"PGPASSWORD": b"mW9pL4hR6cY1"})
    """)
    assert project.piped("run", "--record", "run.jsonl", script).returncode == 0
    assert project.calls()["shown"]["output"] == ["using ***"]
    assert not project.recorded("Zq8vN3xT7bK2") and not project.recorded("mW9pL4hR6cY1")
