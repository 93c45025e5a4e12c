"""`toolwatch summary` on a large recording and a large transcript."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from time import perf_counter

from benchmarks.rows import Row, compared, medians
from benchmarks.terminal import TOOLWATCH, environment
from tests.support import transcripts

_RECORDED_CALLS = 60_000
_TRANSCRIPT_BYTES = 50e6
_PARSE = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def summaries() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for kind, write in (("recording", _record), ("Claude Code transcript", _write_transcript)):
            path = Path(folder, "run.jsonl")
            calls = write(path)
            ours = partial(_seconds, f"{calls:,} done", TOOLWATCH, "summary", path)
            seconds = medians({"ours": ours, "parse": partial(_seconds, "", sys.executable, "-c", _PARSE, path)}, 3)
            measure = f"`summary` of a {path.stat().st_size / 1e6:.0f} MB {kind}"
            yield compared(measure, seconds["ours"], "`json.loads` on each line", seconds["parse"], " s")


def _record(path: Path) -> int:
    """A real recording, of the memory benchmark's program."""
    program = ["-m", "benchmarks.programs.loads", "calls", str(_RECORDED_CALLS)]
    with path.open("wb") as file:
        command = [TOOLWATCH, "run", "--ui", "json", "--no-history", *program]
        subprocess.run(command, stdout=file, cwd=path.parent, env=environment(str(path.parent)), check=True)
    return _RECORDED_CALLS


def _write_transcript(path: Path) -> int:
    """Each turn says a sentence, reads a file and gets 40 lines, which Claude Code stores twice."""
    with path.open("w") as file:
        print(json.dumps(transcripts.user("Tidy the project.", 0)), file=file)
        for turn in count(1):
            code = "".join(f"    total_{n} = add(total_{n - 1}, {turn})\n" for n in range(40))
            usage = {"input_tokens": 10, "cache_read_input_tokens": turn % 300 * 500, "output_tokens": 60}
            name, reply = f"src/module_{turn}.py", {"id": f"m{turn}", "model": "claude-sonnet-4-6", "usage": usage}
            for line in (
                transcripts.says(f"Next I will read {name}, to see how it adds things up.", turn / 10, **reply),
                transcripts.uses(f"t{turn}", turn / 10, arguments={"file_path": name}, **reply),
                transcripts.returns(f"t{turn}", turn / 10 + 0.05, code, {"file": {"filePath": name, "content": code}}),
            ):
                print(json.dumps(line), file=file)
            if file.tell() >= _TRANSCRIPT_BYTES:
                break
        print(json.dumps(transcripts.line("system", turn / 10 + 1, subtype="turn_duration")), file=file)
    return turn


def _seconds(expected: str, *argv: object) -> float:
    with tempfile.TemporaryFile() as output:
        start = perf_counter()
        subprocess.run(list(map(str, argv)), stdout=output, env=environment(tempfile.gettempdir()), check=True)
        seconds = perf_counter() - start
        output.seek(0)
        assert expected.encode() in output.read(1_000)
    return seconds
