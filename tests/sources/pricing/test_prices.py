import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.support.api_replies import anthropic_message, chat_message
from tests.support.reply_server import Reply, whole
from toolwatch.sources.pricing.price_lookup import Cost, price
from toolwatch.sources.pricing.usage import BilledUsage

IS_OLD_LIST = version("genai-prices").startswith("0.0.")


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


def test_a_dearer_tier_in_a_header_is_priced_or_marked(bill):
    cost = bill(*with_tier_header("priority", gemini(FLASH, 2000, 200)))
    assert cost.get("unpriced") == "the surcharge of the priority tier" or cost["cost_usd"] > 0.0017


def test_writing_to_the_cache_has_its_own_price(exchanges):
    reply = whole(anthropic_message() | {"model": "claude-haiku-4-5"})
    exchanges.make("anthropic", {"messages": []}, reply, url="https://api.anthropic.com/v1/messages")
    assert exchanges.requests()[0].cost == pytest.approx((50 * 1 + 40 * 0.1 + 10 * 1.25 + 20 * 5) / 1e6)


def test_a_provider_can_be_named_and_a_missing_figure_says_why():
    def cost(usage, provider="openai"):
        return price("gpt-4o-mini", usage, provider=provider)

    assert cost(BilledUsage(10**6, 0)) == Cost(pytest.approx(0.15))
    assert cost(BilledUsage(10**6, None)) == Cost(None, "a reply without token counts")
    assert cost(BilledUsage(1, 1, cached_tokens=5)) == Cost(None, "token counts that contradict each other")
    assert cost(BilledUsage(1, 1), provider=None) == Cost(None, "no price for gpt-4o-mini")
    assert cost(BilledUsage(1, 1, tier={"service_tier": "scale"})) == Cost(
        None, "no price for gpt-4o-mini in the scale tier"
    )


@pytest.fixture
def bill(exchanges):
    """A function that gives the metadata of a reply's cost."""

    def bill(api, url, reply):
        body = {"messages": [], "input": [], "contents": []}
        exchanges.make(api, body, reply if isinstance(reply, Reply) else whole(reply), url=url)
        exchanges.traffic.close()
        costs = [event.metadata for event in exchanges.events if event.type == "model_cost"]
        return {name: value for cost in costs for name, value in cost.items() if name != "request_id"}

    return bill


def tokens(sent, written, **more):
    return {"input_tokens": sent, "output_tokens": written, **more}


def claude(usage, model="claude-opus-4-6", url="https://api.anthropic.com/v1/messages"):
    return "anthropic", url, {"model": model, "content": [], "usage": usage}


def chat(host, model, sent, written, choices=1, tier=None, **more):
    usage = {"prompt_tokens": sent, "completion_tokens": written, **more}
    alternatives = [{"index": index, "message": {}} for index in range(choices)]
    reply = {"model": model, "choices": alternatives, "service_tier": tier, "usage": usage}
    return "chat", f"https://{host}/chat/completions", reply


def gemini(model, sent, written, queries=(), **more):
    candidate = {"finishReason": "STOP", "groundingMetadata": {"webSearchQueries": list(queries)}}
    usage = {"promptTokenCount": sent, "candidatesTokenCount": written, **more}
    url = f"https://generativelanguage.googleapis.com/v1beta/models/{model}:generateContent"
    return "gemini", url, {"modelVersion": model, "candidates": [candidate], "usageMetadata": usage}


def on_vertex(host, exchange):
    api, _, reply = exchange
    return api, f"https://{host}.googleapis.com/v1/projects/p/locations/l/publishers/p/models/m:predict", reply


def with_tier_header(tier, exchange):
    api, url, body = exchange
    reply = whole(body)
    reply.headers["x-gemini-service-tier"] = tier
    return api, url, reply


def responses(*output):
    reply = {"model": "gpt-5", "output": output, "service_tier": "default", "usage": tokens(1000, 100)}
    return "responses", "https://api.openai.com/v1/responses", reply


FLASH = "gemini-3-flash-preview"
BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com/model/global.anthropic.claude-sonnet-4-5-20250929-v1%3A0"
SEARCH = [
    {"type": "web_search_call", "action": {"type": kind}}
    for kind in ("search", "open_page", "open_page", "find_in_page")
]
COMPACTED = [tokens(150_000, 2000, type="compaction"), tokens(10_000, 500, type="message")]
ADVISED = [tokens(1000, 100, type="message"), tokens(50_000, 3000, type="advisor_message", model="claude-opus-4-6")]
RESEARCH = {"citation_tokens": 19_028, "num_search_queries": 21, "reasoning_tokens": 193_947, "total_tokens": 11_428}
AUDIO = [{"modality": "AUDIO", "tokenCount": 1000}]

BILLS = {
    "compaction": (claude(tokens(10_000, 500, iterations=COMPACTED)), 0.8625),
    "advisor": (claude(tokens(1000, 100, iterations=ADVISED), "claude-haiku-4-5"), 0.0015 + 0.325),
    "US only": (claude(tokens(100_000, 2000, inference_geo="us", service_tier="standard")), 0.605),
    "Bedrock global": (claude(tokens(100_000, 10_000), "claude-sonnet-4-5-20250929", f"{BEDROCK}/invoke"), 0.45),
    "Converse": (
        (
            "converse",
            f"{BEDROCK}/converse",
            {
                "stopReason": "end_turn",
                "usage": {"inputTokens": 1000, "outputTokens": 100, "cacheReadInputTokens": 10_000},
            },
        ),
        0.0075,
    ),
    "OpenAI in Europe": (chat("eu.api.openai.com/v1", "gpt-4o-mini", 10**6, 0, tier="default"), 0.15),
    "a newer model in Europe": (chat("eu.api.openai.com/v1", "gpt-5.4", 100_000, 0), 0.275),
    "alternative replies": (chat("api.openai.com/v1", "gpt-4o-mini", 0, 3 * 10**6, choices=3), 1.8),
    "embeddings": (
        (
            "embeddings",
            "https://api.openai.com/v1/embeddings",
            {"model": "text-embedding-3-small", "data": [], "usage": {"prompt_tokens": 10**6}},
        ),
        0.02,
    ),
    "Gemini's thinking in Chat Completions": (
        chat("generativelanguage.googleapis.com/v1beta/openai", FLASH, 2000, 200, total_tokens=3200),
        0.0046,
    ),
    "Gemini flex": (gemini(FLASH, 2000, 200, serviceTier="flex"), 0.0008),
    "Vertex flex": (gemini(FLASH, 2000, 200, trafficType="ON_DEMAND_FLEX"), 0.0008),
    "flex in a header": (with_tier_header("flex", gemini(FLASH, 2000, 200)), 0.0008),
    "priority served as standard": (
        with_tier_header("standard", gemini(FLASH, 2000, 200, serviceTier="priority")),
        0.0016,
    ),
    "Vertex global": (on_vertex("aiplatform", claude(tokens(100_000, 2000))), 0.55),
    "Vertex in a region": (on_vertex("us-east5-aiplatform", claude(tokens(100_000, 2000))), 0.605),
    "Vertex in several regions": (on_vertex("aiplatform.eu.rep", claude(tokens(100_000, 2000))), 0.605),
    "an older Claude in a region": (
        on_vertex("us-east5-aiplatform", claude(tokens(100_000, 0), "claude-sonnet-4@20250514")),
        0.3,
    ),
    "Gemini in a region": (on_vertex("europe-west4-aiplatform", gemini("gemini-3.5-flash", 100_000, 0)), 0.165),
    "an older Gemini in a region": (on_vertex("europe-west4-aiplatform", gemini("gemini-2.5-pro", 100_000, 0)), 0.125),
    "Gemini audio": (gemini(FLASH, 2000, 200, promptTokensDetails=AUDIO), 0.0021),
}
BILLS_WITH_FEES = {
    "Gemini searches": (gemini(FLASH, 2000, 200, "abc"), 0.0436),
    "Gemini 2 searches": (gemini("gemini-2.5-pro", 0, 0, "abc"), 0.035),
    "Gemini image": (
        gemini("gemini-2.5-flash-image", 0, 1290, candidatesTokensDetails=[{"modality": "IMAGE", "tokenCount": 1290}]),
        0.0387,
    ),
    "page actions": (responses(*SEARCH), 0.00225 + 0.01),
    "OpenAI priority": (chat("api.openai.com/v1", "gpt-4o-mini", 10**6, 0, tier="priority"), 0.25),
    "Perplexity": (chat("api.perplexity.ai", "sonar-deep-research", 33, 11_395, **RESEARCH), 0.816123),
    "an hour's cache": (
        claude(tokens(0, 0, cache_creation_input_tokens=1000, cache_creation={"ephemeral_1h_input_tokens": 1000})),
        0.01,
    ),
}


@pytest.mark.parametrize("case", BILLS | BILLS_WITH_FEES)
def test_a_bill_is_whole_or_says_that_it_is_not(bill, case):
    exchange, usd = (BILLS | BILLS_WITH_FEES)[case]
    cost = bill(*exchange)
    if IS_OLD_LIST and case in BILLS_WITH_FEES:
        assert cost["unpriced"]
        assert cost["cost_usd"] < usd
    else:
        assert cost == {"cost_usd": pytest.approx(usd)}


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        ({"cost": 0.5}, 0.5),
        ({"cost": 0}, 0),
        ({"cost": {"total_cost": 0.5}}, 0.5),
        ({"cost_in_usd_ticks": 5 * 10**9}, 0.5),
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.4}}, 0.5),
    ],
)
@pytest.mark.parametrize("host", ["openrouter.ai/api/v1", "localhost:4000"])
def test_a_stated_cost_wins_on_any_host(bill, host, usage, usd):
    assert bill(*chat(host, "openai/gpt-4o-mini", 9, 9, **usage)) == {"cost_usd": usd, "stated": True}


def test_usage_without_a_rate_is_named(bill):
    cost = bill(*responses({"type": "image_generation_call"}, {"type": "code_interpreter_call"}))
    assert cost == {"cost_usd": pytest.approx(0.00225), "unpriced": "generated images, code executions"}


def test_a_refusal_before_any_output_is_not_taken_as_billed(bill):
    api, url, reply = claude(tokens(1000, 0))
    cost = bill(api, url, reply | {"stop_reason": "refusal"})
    assert cost == {"cost_usd": 0, "unpriced": "a refusal, which may be free"}


def test_a_reply_that_stops_early_may_have_been_billed(bill):
    reply = Reply([b'data: {"model": "gpt-5", "choices": []}\n\n'])
    assert bill("chat", "https://api.openai.com/v1/chat/completions", reply) == {
        "unpriced": "a reply without token counts"
    }


def test_a_request_that_was_turned_down_has_no_bill(bill):
    assert bill("chat", "https://api.openai.com/v1/chat/completions", whole({}, 429)) == {}


def test_the_price_list_is_not_loaded_for_a_local_model():
    program = """
import sys
import toolwatch.sources.model_apis.traffic
from toolwatch.sources.pricing.price_lookup import BilledUsage, price
print(price("gpt-4o", BilledUsage(1, 1), url="http://127.0.0.1:8000/v1").usd, "genai_prices" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "None False\n"
