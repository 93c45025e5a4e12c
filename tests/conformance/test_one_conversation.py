"""Each framework repeats a reply in its own way, and the next request must still be known to carry on from it."""

import pytest

from tests.conformance.test_conformance import driver, framework  # noqa: F401
from tests.conformance.tools import scan
from tests.support.streams import requests, run_in
from toolwatch.core.analysis.findings import findings


def test_an_ordinary_task_is_one_conversation_with_no_findings(calling, tmp_path):
    calling(scan, ("scan", {"shelf": 3}, "asked_1"))
    run = run_in(tmp_path / "run.jsonl")
    if not run.requests:
        pytest.skip("this driver's scripted model makes no HTTP request")
    first, second = requests(run)
    assert (second.request.conversation, second.request.follows) == (first.id, first.id)
    assert findings(run) == []
