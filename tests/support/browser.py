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
    return _chromium("--dump-dom", url)


def take_picture(url, path):
    """Of the first screen, once the page has loaded."""
    _chromium("--window-size=1100,900", "--hide-scrollbars", f"--screenshot={path}", url)


def _chromium(*arguments):
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []  # Or it refuses to start.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *_FLAGS, *as_root, f"--user-data-dir={profile}", *arguments]
        return subprocess.run(command, capture_output=True, check=True, timeout=100).stdout.decode()
