import ast
from collections import defaultdict
from pathlib import Path

import toolwatch


def test_a_class_name_means_one_thing():
    source = Path(toolwatch.__file__).parent
    files = defaultdict(list)
    for file in source.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                files[node.name.lstrip("_")].append(str(file.relative_to(source)))
    assert files["StreamEvent"] == ["protocol/events.py"]
    assert {name: places for name, places in files.items() if len(places) > 1} == {}
