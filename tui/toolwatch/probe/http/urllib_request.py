"""Model requests that are made with the standard library's `urllib.request`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http import response_tap
from toolwatch.probe.http.given_reply import AnsweringSocket
from toolwatch.probe.http.model_request import model_request
from toolwatch.protocol.http_steps import GivenReply


def attach(hooks: Hooks) -> None:
    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def do_open(handler: Any, http_class: Any, req: Any, **options: Any) -> Any:
            def give(reply: GivenReply) -> Any:
                return original(handler, partial(_answering_connection, http_class, reply), req, **options)

            send = partial(original, handler, http_class, req, **options)
            request = hooks.attached and model_request(
                req.get_method(), req.full_url, lambda: req.data, req.header_items
            )
            if request:
                req.unredirected_hdrs.update(request.added_headers)
            return request.send(send, give, response_tap.listen) if request else send()

        return do_open

    hooks.wrap(sys.modules["urllib.request"].AbstractHTTPHandler, "do_open", wrap)


def _answering_connection(http_class: Any, reply: GivenReply, *args: Any, **options: Any) -> Any:
    connection = http_class(*args, **options)
    connection.connect = partial(setattr, connection, "sock", AnsweringSocket(reply))
    return connection
