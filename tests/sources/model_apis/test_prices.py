import subprocess
import sys

import pytest

from tests.support.api_replies import anthropic_message, chat_message
from tests.support.reply_server import whole
from toolwatch.sources.model_apis.prices import Usage, estimate_cost


@pytest.mark.parametrize(
    ("host", "model", "cost"),
    [
        ("api.openai.com", "gpt-4o-mini", pytest.approx((60 * 0.15 + 40 * 0.075 + 20 * 0.6) / 1e6)),
        ("api.openai.com", "a-model-of-next-year", None),
        ("llm.example.com", "gpt-4o-mini", None),
        ("localhost:11434", "deepseek-r1:8b", None),
    ],
)
def test_only_a_known_model_at_a_known_provider_has_a_cost(exchanges, host, model, cost):
    reply = whole(chat_message(content="Hi") | {"model": model})
    exchanges.make("chat", {"messages": []}, reply, url=f"https://{host}/v1/chat/completions")
    assert [request.cost for request in exchanges.requests()] == [cost]


def test_writing_to_the_cache_has_its_own_price(exchanges):
    reply = whole(anthropic_message() | {"model": "claude-haiku-4-5"})
    exchanges.make("anthropic", {"messages": []}, reply, url="https://api.anthropic.com/v1/messages")
    assert exchanges.requests()[0].cost == pytest.approx((50 * 1 + 40 * 0.1 + 10 * 1.25 + 20 * 5) / 1e6)


def test_a_provider_can_be_named_and_unknown_counts_are_not_free():
    assert estimate_cost("gpt-4o-mini", Usage(10**6, 0), provider="openai") == pytest.approx(0.15)
    assert estimate_cost("gpt-4o-mini", Usage(10**6, None), provider="openai") is None
    assert estimate_cost("gpt-4o-mini", Usage(1, 1, cached_tokens=5), provider="openai") is None
    assert estimate_cost("gpt-4o-mini", Usage(1, 1)) is None


def test_the_price_list_is_not_loaded_for_a_local_model():
    program = """
import sys
import toolwatch.sources.model_apis.traffic
from toolwatch.sources.model_apis.prices import Usage, estimate_cost
print(estimate_cost("gpt-4o", Usage(1, 1), url="http://127.0.0.1:8000/v1"), "genai_prices" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "None False\n"
