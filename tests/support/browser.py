"""Headless Chromium, which reaches no host but this one."""

import os
import shutil
import subprocess
import tempfile

CHROMIUM = shutil.which("chromium")
_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


def opened(url):
    """The page's HTML once it has loaded."""
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []  # Or it refuses to start.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *_FLAGS, *as_root, f"--user-data-dir={profile}", "--dump-dom", url]
        return subprocess.run(command, capture_output=True, check=True, timeout=100).stdout.decode()
