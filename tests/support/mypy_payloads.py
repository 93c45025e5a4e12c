"""A mypy plugin that holds our own source to `protocol/payloads.py`. Users' programs may put any dict in an event.

It refuses a payload that is untyped or of another kind of event, and `.get` with a key that the payload does not have,
which mypy itself lets pass.
"""

from mypy.nodes import MemberExpr, NameExpr, StrExpr
from mypy.plugin import Plugin
from mypy.plugins.default import typed_dict_get_callback
from mypy.types import Instance, NoneType, TypedDictType, UnionType, get_proper_type

PAYLOADS = "toolwatch.protocol.payloads"
METADATA = {
    "RunStartMetadata": ["RUN_START"],
    "RunEndMetadata": ["RUN_END"],
    "ErrorMetadata": ["ERROR", "FAILURE"],
    "OutputMetadata": ["TOOL_PROGRESS", "PROGRESS", "CONSOLE_OUTPUT"],
    "ShedMetadata": ["OUTPUT_SHED"],
    "NoticeMetadata": ["NOTICE"],
    "GroupEndMetadata": ["GROUP_END"],
    "AgentTextMetadata": ["DELTA_TEXT", "STREAM_END"],
    "TodosMetadata": ["TODO_UPDATED"],
    "ApprovalMetadata": ["APPROVAL_REQUEST", "APPROVAL_RESULT"],
    "StartMetadata": ["TOOL_CALL_START"],
    "StackMetadata": ["CALL_STACK"],
    "SubprocessMetadata": ["SUBPROCESS_START", "SUBPROCESS_END"],
    "RequestStartMetadata": ["MODEL_REQUEST_START"],
    "ModelDeltaMetadata": ["MODEL_DELTA"],
    "RequestEndMetadata": ["MODEL_REQUEST_END"],
    "HeldMetadata": ["REQUEST_HELD"],
    "ReleasedMetadata": ["REQUEST_RELEASED"],
    "GateMetadata": ["GATE_STATE"],
    "CostMetadata": ["MODEL_COST"],
    "StoredReplyMetadata": ["MODEL_REPLY"],
}


class PayloadPlugin(Plugin):
    def get_function_signature_hook(self, fullname):
        return self.narrow_payloads if fullname == "toolwatch.protocol.events.StreamEvent" else None

    def get_method_hook(self, fullname):
        return refuse_unknown_key if fullname == "typing.Mapping.get" else None

    def narrow_payloads(self, context):
        """The signature of `StreamEvent(...)` for the type that it is given, where that is written out."""
        signature, given = context.default_signature, context.args[0]
        kind = given[0].name if given and isinstance(given[0], MemberExpr | NameExpr) else None
        types = list(signature.arg_types)
        types[signature.arg_names.index("tool_call")] = self.one_of(["ToolCallFields"])
        names = [name for name, kinds in METADATA.items() if kind in kinds]
        types[signature.arg_names.index("metadata")] = self.one_of(names or METADATA)
        return signature.copy_modified(arg_types=types)

    def one_of(self, names):
        classes = [self.lookup_fully_qualified(f"{PAYLOADS}.{name}").node for name in names]
        return UnionType([*(it.typeddict_type.copy_modified(fallback=Instance(it, [])) for it in classes), NoneType()])


def refuse_unknown_key(context):
    keys, key = get_proper_type(context.type), next(iter(context.args[0]), None)
    if isinstance(keys, TypedDictType) and isinstance(key, StrExpr) and key.value not in keys.items:
        context.api.fail(f'"{keys.fallback.type.name}" has no key "{key.value}"', key)
    return typed_dict_get_callback(context)


def plugin(version):
    return PayloadPlugin
