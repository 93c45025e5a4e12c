from tests.conformance.conftest import server  # noqa: F401
