"""The tools and scenarios behind `toolwatch demo`. Outside a scenario a tool works in the current folder, unpaced."""

from demo_tools.commands import run_build, run_tests
from demo_tools.downloads import download_file
from demo_tools.files import compress_file, process_records

__all__ = ["compress_file", "download_file", "process_records", "run_build", "run_tests"]
