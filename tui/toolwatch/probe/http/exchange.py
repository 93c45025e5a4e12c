"""Reporting one HTTP exchange with a model. Every client's listener goes through `Exchange`."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

from toolwatch.core.errors import describe
from toolwatch.core.traffic import HttpStep
from toolwatch.probe.context import current_call
from toolwatch.probe.groups import current_agent, current_group
from toolwatch.probe.http.recognising import recognise
from toolwatch.probe.viewer import viewer

_RETRY_HEADERS = ("retry-after", "retry-after-ms")
_QUERY = re.compile(r"\?[^\s'\"]*=[^\s'\")]*")
_numbers = itertools.count(1)
_latest: ContextVar["ModelRequest | None"] = ContextVar("toolwatch_model_request", default=None)


class Exchange:
    """One request and its reply. The first of `finish`, `fail` and `close` ends it, and later steps are ignored.

    An exchange that is dropped before its end counts as closed: the program has abandoned the reply.
    """

    ended = True  # Until `__init__` has reported the start.

    def __init__(self, api: str, url: str | None, body: bytes) -> None:
        call = current_call()
        details = {
            "api": api,
            "url": url,
            "parent_id": call.id if call else None,
            "agent": current_agent.get() or (call.agent if call else None),
            "group": current_group.get(),
        }
        self._id = str(next(_numbers))
        viewer.send_http(HttpStep("request", self._id, perf_counter(), body, details))
        self.ended = False

    def respond(self, status: int, headers: Mapping[str, str]) -> None:
        details = {"status": status} | {name: headers[name] for name in _RETRY_HEADERS if name in headers}
        viewer.send_http(HttpStep("response", self._id, perf_counter(), b"", details))

    def receive(self, data: bytes) -> None:
        """Report a piece of the reply's body, already decompressed."""
        if data and not self.ended:
            viewer.send_http(HttpStep("data", self._id, perf_counter(), data))

    def finish(self) -> None:
        """The body has been read to its end."""
        self._end({})

    def fail(self, error: BaseException) -> None:
        """A cancellation or Ctrl-C is not the request's failure, and only closes it."""
        if isinstance(error, Exception):
            self._end({"error": _QUERY.sub("", describe(error))})  # A client's error may quote the whole address.
        else:
            self.close()

    def close(self) -> None:
        """The program has stopped reading. Only the body can tell whether it already had the whole reply."""
        self._end({"closed": True})

    def __del__(self) -> None:
        self.close()

    def _end(self, details: dict[str, Any]) -> None:
        if not self.ended:
            self.ended = True
            viewer.send_http(HttpStep("end", self._id, perf_counter(), b"", details))


class ModelRequest:
    """A request that a client is about to send to a model."""

    def __init__(self, api: str, url: str, body: bytes) -> None:
        self._api, self._url = api, url
        self._body: bytes | None = body

    @contextmanager
    def sending(self) -> Iterator[Exchange]:
        """Report the request, and its failure if the block raises."""
        exchange = Exchange(self._api, self._url, self._body or b"")
        _latest.set(self)
        try:
            yield exchange
        except BaseException as error:
            exchange.fail(error)
            raise
        finally:
            self._body = None  # Copies of this context live on, for example with a pooled connection.

    def is_being_sent_as(self, url: str, body: bytes) -> bool:
        """One client can be another's transport, as aiohttp is for httpx in the OpenAI SDK."""
        return self._body is not None and (url == self._url or body == self._body)


def model_request(method: object, url: object, get_body: Callable[[], object]) -> ModelRequest | None:
    """The request, if it is one to a model that is not being reported yet."""
    if not viewer.watching or str(method).upper() != "POST":
        return None
    try:
        parts = urlsplit(str(url))
    except ValueError:  # The client will raise its own error.
        return None
    if (recognised := recognise(parts.path, get_body)) is None:
        return None
    api, body = recognised
    # A password before the host, and the query, can hold a key.
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    if (outer := _latest.get()) and outer.is_being_sent_as(address, body):
        return None
    return ModelRequest(api, address, body)
