"""Check the files that a manifest lists, and pack them into a zip file."""

import sys
import time
import zipfile
from pathlib import Path

CYAN, YELLOW, PLAIN = "\x1b[36m", "\x1b[33m", "\x1b[0m"


def build(manifest: Path, seconds: float) -> int:
    names = [line for line in manifest.read_text(encoding="utf-8").splitlines() if line]
    for name in names:
        if not Path(name).is_file():
            print(f"{name} is missing", file=sys.stderr)
            return 2
        if name.endswith(".py"):
            print(f"{CYAN}compiling{PLAIN} {name}")
            source = Path(name).read_bytes()
            compile(source, name, "exec")
            if b"TODO" in source:
                print(f"{YELLOW}warning:{PLAIN} {name} has a TODO", file=sys.stderr)
        else:
            print(f"{CYAN}adding{PLAIN} {name}")
        time.sleep(seconds / len(names))
    target = manifest.with_suffix(".zip")
    if target.exists():
        print(f"{target} already exists", file=sys.stderr)
        return 2
    with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.write(name)
    print(f"{target}, {len(names)} files")
    return 0


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1]), float(sys.argv[2])))
