"""Looking at a value runs none of the program's code, and still shows what the value is."""

import collections
import datetime as dt
import enum
import sys
import types
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path, PurePosixPath

import attrs
import pydantic
import pytest
import wrapt

from toolwatch import tracked
from toolwatch.values.json_data import portable, portable_arguments, was_cut

METHODS = [
    "repr",
    "str",
    "format",
    "iter",
    "len",
    "getitem",
    "bool",
    "int",
    "float",
    "index",
    "fspath",
    "contains",
    "eq",
    "getattr",
    "getattribute",
]


def spying(base, ran):
    """A subclass of `base` that notes each use of one of its methods, or of its metaclass's."""

    def spy(name):
        def method(*args):
            ran.append(name)
            raise RuntimeError(name)

        return method

    names = [*(f"__{name}__" for name in METHODS), "items", "keys", "isoformat", "decode", "bit_length"]
    namespace = {name: spy(name) for name in names} | {name: property(spy(name)) for name in ("__class__", "__dict__")}
    meta = type("Meta", (type(base),), {"__getattr__": lambda cls, name: ran.append(name) or getattr(object, name)})
    return meta("Spy", (base,), namespace | {"__hash__": object.__hash__})


@pytest.mark.parametrize(
    ("base", "arguments", "shown"),
    [
        (object, (), "<Spy […]>"),
        (Mapping, (), "<Spy […]>"),
        (dict, ({"a": 1},), {"a": 1}),
        (list, ([1],), [1]),
        (tuple, ([1],), [1]),
        (set, ([1],), [1]),
        (collections.deque, ([1],), [1]),
        (str, ("a",), "a"),
        (bytes, (b"a",), "a"),
        (int, (3,), 3),
        (float, (0.5,), 0.5),
        (Decimal, ("1.50",), "1.50"),
        (dt.datetime, (2024, 5, 6, 7, 8), "2024-05-06T07:08:00"),
        (ValueError, ("bad",), "bad"),
    ],
)
def test_no_method_of_a_subclass_runs(reported, base, arguments, shown):
    ran = []
    value = spying(base, ran)(*arguments)
    ran.clear()
    tracked(lambda given: given)(value)
    copied = portable([value, {value: 1}, ValueError(value), types.SimpleNamespace(inner=value)])
    assert ran == []
    assert copied[0] == reported[0].tool_call["arguments"]["given"] == reported[1].tool_call["result"] == shown


def test_a_property_a_lazy_proxy_and_a_time_zone_are_left_alone():
    ran = []

    @dataclass
    class Order:
        number: int
        total: int

    class Zone(dt.tzinfo):
        def utcoffset(self, _):
            ran.append("zone")

    order = Order(1, 2)
    del order.total
    Order.total = property(lambda _: ran.append("total"))
    values = [order, dt.datetime(2024, 5, 6, tzinfo=Zone()), wrapt.LazyObjectProxy(lambda: ran.append("loaded"))]
    assert portable(values)[:2] == [{"number": 1}, "2024-05-06T00:00:00"]
    assert ran == []


class Colour(enum.Enum):
    RED = 1


class Point:
    __slots__ = ("_cache", "unset", "x")

    def __init__(self):
        self.x, self._cache = 1, 2


class Account:
    def __init__(self):
        self._user, self.phrase = "ann", "open sesame"

    user = property(lambda self: self._user)

    def __repr__(self):
        return f"Account({self.user})"


class Session:
    def __init__(self):
        self.host, self.account = "db", Account()


@attrs.define
class Box:
    width: int
    code: str = attrs.field(repr=False)


class Page(pydantic.BaseModel):
    url: pydantic.HttpUrl
    seen: dt.date


class Folder(PurePosixPath):
    pass


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (Path("a/b.txt"), "a/b.txt"),
        (Folder("/a", "b"), "/a/b"),
        (dt.datetime(2024, 5, 6, 7, tzinfo=dt.UTC), "2024-05-06T07:00:00+00:00"),
        (dt.timedelta(minutes=2), "0:02:00"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (Colour.RED, "Colour.RED"),
        (FileNotFoundError(2, "No such file", "a.txt"), "[Errno 2] No such file: 'a.txt'"),
        (Point(), {"x": 1}),
        (Account(), {"user": "ann"}),
        (Session(), {"host": "db", "account": "<Account>"}),
        (Box(2, "1234"), {"width": 2}),
        (Page(url="http://localhost/a", seen="2024-05-06"), {"url": "http://localhost/a", "seen": "2024-05-06"}),
        (types.MappingProxyType(collections.UserDict(a=1)), {"a": 1}),
        (collections.namedtuple("Pair", "a b")(1, 2), {"a": 1, "b": 2}),
        ([Point, sys, spying], ["<class Point>", "<module sys>", "<function spying>"]),
        (iter([1]), "<list_iterator […]>"),
    ],
)
def test_a_value_is_readable(value, shown):
    assert portable(value) == shown


@pytest.mark.parametrize(
    "value", ["x" * 500_000, list(range(100_000)), dict.fromkeys(range(100_000)), iter([])], ids=type
)
def test_arguments_that_do_not_fit_are_marked_and_a_second_copy_changes_nothing(value):
    copied = portable_arguments({"value": value})
    assert was_cut(copied)
    assert portable_arguments(copied) == copied
