"""Contracts for import-linter, whose own forbid only packages that are listed, and circles between whole folders."""

import sys
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, fields, output


class StandardLibraryOnly(Contract):
    """`source_modules` import only the standard library and this project.

    Each of `allowed_imports` is an exception, written `importer -> package`, in which `*` stands for any text.
    """

    source_modules = fields.ListField(subfield=fields.StringField())
    allowed_imports = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        always_allowed = {*sys.stdlib_module_names, *self.session_options["root_packages"]}
        imports = [
            f"{module} -> {imported}"
            for source in self.source_modules
            for module in {source, *graph.find_descendants(source)}
            for imported in graph.find_modules_directly_imported_by(module)
            if imported.partition(".")[0] not in always_allowed
        ]
        broken = [line for line in imports if not any(fnmatchcase(line, allowed) for allowed in self.allowed_imports)]
        return ContractCheck(kept=not broken, metadata={"imports": sorted(broken)})

    def render_broken_contract(self, check):
        for line in check.metadata["imports"]:
            output.print_error(line)


class NoCircles(Contract):
    """No module imports itself by way of others, even for types. Two folders may still import from each other."""

    def check(self, graph, verbose):
        imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1][::-1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" -> ".join(check.metadata["circle"]))
