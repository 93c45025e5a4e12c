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
        if (status := server.first_statuses.pop(0) if server.first_statuses else server.status) == 200:
            scopes = (scope for part in request.resource_spans for scope in part.scope_spans)
            server.spans += [span for scope in scopes for span in scope.spans]
        self.send_response(status)
        self.send_header("Content-Length", str(len(server.answer)))
        self.end_headers()
        self.wfile.write(server.answer)

    def log_message(self, *arguments):
        pass


@contextmanager
def collector():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.spans, server.requests, server.status = [], [], 200
        server.first_statuses, server.answer = [], b""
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
