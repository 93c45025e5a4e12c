"""An OTLP/HTTP collector on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

STATUS_ERROR = 2


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
        server.answering.wait()
        server.requests.append((self.path, self.headers))
        server.spans += [span for part in request.resource_spans for each in part.scope_spans for span in each.spans]
        self.send_response(server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def collector():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.spans, server.requests, server.status = [], [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/v1/traces"
        server.answering = threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()


def attributes(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}
