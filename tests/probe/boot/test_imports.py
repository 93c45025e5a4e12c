"""The rules of `probe/__init__.py` and `probe/boot/isolation.py`, for all code that runs in a watched program."""

import ast
import sys
from pathlib import Path

import toolwatch

ROOT = Path(toolwatch.__file__).parent.parent
# These run while the program imports toolwatch or a library.
WHILE_THE_PROGRAM_IMPORTS = {
    ("toolwatch.probe.boot.startup", "toolwatch.probe.boot"),
    ("toolwatch.probe.boot.startup", "toolwatch.probe.calls"),
    ("toolwatch.probe.boot.startup", "toolwatch.probe.capture"),
    ("toolwatch.probe.boot.startup", "toolwatch.probe.hooking.patches"),
    ("toolwatch.probe.boot.startup", "toolwatch.probe.named"),
    ("toolwatch.probe.hooking.library", "importlib"),
}


def imported_by(node):
    """The modules that the statements below a node import, but for those that only a type checker reads."""
    if isinstance(node, ast.Import):
        return {alias.name for alias in node.names}
    if isinstance(node, ast.ImportFrom):
        return {node.module}
    is_for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    return set().union(*map(imported_by, node.orelse if is_for_types else ast.iter_child_nodes(node)))


def modules_of_the_probe():
    files = [file for file in (ROOT / "toolwatch/probe").rglob("*.py") if file.parent.name != "site"]
    trees = {}
    while files:
        file = files.pop()
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts)
        if name not in trees and file.exists():
            trees[name] = ast.parse(file.read_text())
            files += [ROOT / f"{module.replace('.', '/')}.py" for module in imported_by(trees[name])]
    return trees


def test_no_function_imports_a_standard_module_or_one_of_ours():
    late = {
        (name, module)
        for name, tree in modules_of_the_probe().items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        for module in imported_by(node)
        if module.partition(".")[0] in {"toolwatch", *sys.stdlib_module_names}
    }
    assert late == WHILE_THE_PROGRAM_IMPORTS


def test_the_only_clock_is_perf_counter():
    """time-machine changes the others in C, where no snapshot helps."""
    used = {
        ast.unparse(node)
        for tree in modules_of_the_probe().values()
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom) and "time" in imported_by(node)
    }
    assert used == {"from time import perf_counter"}


def test_a_process_that_makes_no_call_loads_no_standard_module_written_in_python(project):
    """Python itself lists each import, also of a module that is taken out of `sys.modules` again."""

    def imported(*command):
        listed = project.run([*command, "sh", "-c", f"{sys.executable} -X importtime -c 'print(1)' 2>&1"]).stdout
        return {line.rpartition("|")[2].strip() for line in listed.decode().splitlines()}

    added = imported(Path(sys.executable).with_name("toolwatch"), "run") - imported()
    library = Path(ast.__file__).parent
    assert "toolwatch.probe.boot.startup" in added
    assert {name for name in added if (library / name).is_dir() or (library / f"{name}.py").exists()} <= {"__future__"}
