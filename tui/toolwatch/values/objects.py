"""Reading the program's objects without running its code.

`repr`, `getattr`, `isinstance` and `for` all call methods that a class may define, and such a method may query a
database or load a lazy proxy. So only `type(value)` is asked, and data is read from where the interpreter stores it.
"""

import gc
from collections.abc import Callable, Mapping
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

# These are `type`'s own descriptors, which a metaclass cannot replace.
_bases_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
_namespace_of: Callable[[type], Mapping[str, Any]] = vars(type)["__dict__"].__get__
_module_of: Callable[[type], object] = vars(type)["__module__"].__get__
name_of: Callable[[type], str] = vars(type)["__name__"].__get__

# A proxy that is written in C has a `__dict__` descriptor of its own, which loads its target.
_ORDINARY_DICT_DOC = vars(type("Ordinary", (), {}))["__dict__"].__doc__
_IDENTIFYING_ATTRIBUTES = frozenset({"id", "name"})
_MAX_ARRAY_ITEMS = 10_000


def class_attribute(kind: type, name: str) -> Any:
    """What the class or a base defines under this name, or `None`. A descriptor is not called."""
    for base in _bases_of(kind):
        if name in (namespace := _namespace_of(base)):
            return namespace[name]
    return None


def stored_attributes(value: object) -> dict[str, Any]:
    """The contents of an object's `__dict__` and slots."""
    stored: dict[str, Any] = {}
    for base in reversed(_bases_of(type(value))):
        namespace = _namespace_of(base)
        descriptor: Any = namespace.get("__dict__")
        if _is_ordinary_dict(descriptor):
            stored.update(item for item in dict.items(descriptor.__get__(value)) if type(item[0]) is str)
        for name, slot in namespace.items() if namespace.get("__slots__") is not None else ():
            if type(slot) is MemberDescriptorType:
                try:
                    stored[name] = slot.__get__(value)
                except AttributeError:  # The slot is empty.
                    continue
    return stored


def _is_ordinary_dict(descriptor: Any) -> bool:
    if type(descriptor) is GetSetDescriptorType:
        return bool(descriptor.__doc__ == _ORDINARY_DICT_DOC)
    return type(descriptor) is MemberDescriptorType


def declared_fields(kind: type) -> dict[str, bool] | None:
    """The fields of a dataclass or a pydantic model, and for each whether its class lets it be shown."""
    for name in ("__dataclass_fields__", "__pydantic_fields__", "model_fields", "__fields__"):
        if type(fields := class_attribute(kind, name)) is dict:
            # pydantic 1 keeps the flag one level down.
            return {key: getattr(getattr(it, "field_info", it), "repr", True) for key, it in fields.items()}
    return None


def public_attributes(value: object) -> dict[str, Any]:
    """What to show of an object of an unknown class.

    A class that has written a `__repr__` may have left a secret out of it, so only what that method names is shown.
    """
    kind, stored = type(value), stored_attributes(value)
    own_repr = class_attribute(kind, "__repr__")
    names = own_repr.__code__.co_names if type(own_repr) is FunctionType else None
    if (names is None and not is_iterable(kind)) or (names and ("__dict__" in names or "vars" in names)):
        return {name: item for name, item in stored.items() if not name.startswith("_")}
    wanted = _IDENTIFYING_ATTRIBUTES.union(name for name in names or () if not name.startswith("_"))
    # A property usually keeps its value under the same name with an underscore.
    return {name.removeprefix("_"): item for name, item in stored.items() if name.removeprefix("_") in wanted}


def is_iterable(kind: type) -> bool:
    return class_attribute(kind, "__iter__") is not None


def inherits_from(kind: type, full_names: tuple[str, ...]) -> bool:
    return any(full_name(base) in full_names for base in _bases_of(kind))


def simpler_form(value: Any) -> Any:
    """Text or a built-in container that stands for a value of a well-known class. For any other, the value itself."""
    kind = type(value)
    if (convert := _EXACT_CLASSES.get(full_name(kind))) is not None:
        return convert(value)
    for base in _bases_of(kind):
        if (read := _BASE_CLASSES.get(full_name(base))) is not None:
            return read(base, value)
    return value


def full_name(kind: type) -> str:
    """With the package for the module, since classes move between a package's modules."""
    try:
        module = _module_of(kind)
    except AttributeError:  # A class that `exec` has made may have none.
        return ""
    return f"{module.partition('.')[0]}.{name_of(kind)}" if type(module) is str else ""


def _time(base: Any, value: Any) -> str:
    """A time zone of an unknown class is left out, because only its own code knows its offset."""
    zone = base.tzinfo.__get__(value)
    if zone is None or full_name(type(zone)) in ("datetime.timezone", "zoneinfo.ZoneInfo", "pydantic_core.TzInfo"):
        return str(base.isoformat(value))
    day = f"{base.date(value)}T" if name_of(base) == "datetime" else ""
    return day + ":".join(f"{getattr(base, part).__get__(value):02}" for part in ("hour", "minute", "second"))


def _exception(_: type, error: Any) -> Any:
    """Its message as the nearest built-in class words it. That would call `str` on arguments that are not plain."""
    arguments = vars(BaseException)["args"].__get__(error)
    parts = [*arguments]
    if issubclass(type(error), OSError):
        parts += [vars(OSError)[name].__get__(error) for name in ("errno", "strerror", "filename", "filename2")]
    if not all(part is None or type(part) is str or type(part) is int for part in parts):
        return {name_of(type(error)): arguments}
    built_in: Any = next(base for base in _bases_of(type(error)) if full_name(base).startswith("builtins."))
    return built_in.__str__(error) or f"<{name_of(type(error))}>"


def _path(_: type, path: object) -> Any:
    stored = stored_attributes(path)
    parts = stored.get("_raw_paths") or stored.get("_parts") or ["."]  # `_parts` is Python 3.11's.
    return "/".join(parts).replace("//", "/")


def _array(array: Any) -> Any:
    return array.tolist() if array.size <= _MAX_ARRAY_ITEMS else f"<ndarray {array.shape} […]>"


def _stored(name: str) -> Callable[[type, Any], Any]:
    return lambda _, value: stored_attributes(value)[name]


_IP_CLASSES = [f"ipaddress.IPv{version}{kind}" for version in "46" for kind in ("Address", "Network", "Interface")]
_EXACT_CLASSES: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("pathlib.PosixPath", "pathlib.PurePosixPath", "pathlib.PureWindowsPath"), str),
    **dict.fromkeys(("uuid.UUID", "fractions.Fraction", "pydantic_core.Url", "yarl.URL", *_IP_CLASSES), str),
    **dict.fromkeys(("builtins.complex", "builtins.range", "re.Pattern", "httpx.URL", "httpx2.URL"), repr),
    **dict.fromkeys(("builtins.dict_keys", "builtins.dict_values", "builtins.dict_items"), list),
    "builtins.function": lambda function: f"<function {function.__qualname__}>",
    "builtins.mappingproxy": lambda proxy: gc.get_referents(proxy)[0],
    "numpy.ndarray": _array,
}
"""Classes whose own methods call nothing of the program's. A subclass could override what those methods use."""

_BASE_CLASSES: dict[str, Callable[[Any, Any], Any]] = {
    "builtins.BaseException": _exception,
    "builtins.module": lambda base, value: f"<module {stored_attributes(value)['__name__']}>",
    "builtins.type": lambda base, value: f"<class {name_of(value)}>",
    "collections.deque": lambda base, value: list(base.__iter__(value)),
    "collections.ChainMap": _stored("maps"),
    "collections.UserDict": _stored("data"),
    "collections.UserList": _stored("data"),
    "collections.UserString": _stored("data"),
    "datetime.date": lambda base, value: base.isoformat(value),
    "datetime.datetime": _time,
    "datetime.time": _time,
    "datetime.timedelta": lambda base, value: base.__str__(value),
    "decimal.Decimal": lambda base, value: base.__str__(value),
    "enum.Enum": lambda base, value: ".".join((name_of(type(value)), stored_attributes(value)["_name_"])),
    "numpy.generic": lambda base, value: base.item(value),
    "pathlib.PurePath": _path,
    "pydantic._BaseUrl": _stored("_url"),
    "types.SimpleNamespace": lambda base, value: stored_attributes(value),
}
"""Classes that can be read without a method that a subclass could override. The reader is given the class too."""
