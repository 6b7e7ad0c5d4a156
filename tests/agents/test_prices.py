import pytest

from reviewd.agents.prices import priced
from reviewd.config.models import ModelSettings
from reviewd.records.usage import Usage

USAGE = Usage(input_tokens=100_000, cache_read_tokens=60_000, cache_write_tokens=30_000, output_tokens=10_000)


@pytest.mark.parametrize(
    ("provider", "model", "more", "usd"),
    [
        ("anthropic", "claude-fable-5-2", {}, 0.08 + 0.012 + 0.3 + 0.4),
        ("anthropic", "claude-opus-5-6", {}, 0.04 + 0.012 + 0.15 + 0.2),
        ("claude-code", "claude-sonnet-5-6", {}, 0.02 + 0.006 + 0.075 + 0.1),
        ("codex", "gpt-6.3-astra", {}, 0.08 + 0.024 + 0.3 + 0.4),
        ("openai", "gpt-6.3-astra", {"price": {"input": 1, "output": 2, "cache_read": 0}}, 0.04 + 0.02),
        ("openai-compatible", "qwen3", {"base_url": "http://box/v1", "price": {"input": 0, "output": 0}}, 0),
        ("openai-compatible", "gpt-6.3-astra", {"base_url": "https://api.openai.com/v1"}, 0.804),
        ("openai-compatible", "gpt-6.3-astra", {"base_url": "https://gateway.test/v1"}, 0.804),
        ("openai-compatible", "anthropic/claude-fable-5.2", {"base_url": "https://openrouter.ai/api/v1"}, 0.792),
        ("openai-compatible", "claude-opus-5-6", {"base_url": "http://127.0.0.1:4000/v1"}, 0.402),
        ("anthropic", "anthropic/claude-opus-5.6", {"base_url": "https://gateway.test"}, 0.402),
        ("bedrock", "global.anthropic.claude-opus-5-6", {}, 0.402),
        ("bedrock", "us.anthropic.claude-fable-5-2", {}, 0.792 * 1.1),
        ("bedrock", "openai.gpt-6.3-astra", {}, 0.804),
        ("vertex", "claude-fable-5-2", {}, 0.792),
        ("azure", "gpt-6.3-astra", {}, 0.804),
        ("openai-compatible", "gpt-oss-120b", {"base_url": "http://127.0.0.1:8080/v1"}, None),
        ("openai-compatible", "deepseek-chat", {"base_url": "http://127.0.0.1:8080/v1"}, None),
        ("anthropic", "claude-unheard-of", {}, None),
        ("copilot", "gpt-6.1-sol", {}, None),
    ],
)
def test_a_price_is_known_or_none(provider, model, more, usd):
    assert priced(USAGE, ModelSettings(provider=provider, model=model, **more)).usd == pytest.approx(usd)


@pytest.mark.parametrize("price", [None, {"input": 1, "output": 2, "cache_read": 0}])
def test_counts_that_contradict_each_other_have_no_price(price):
    settings = ModelSettings(provider="openai", model="gpt-6.3-astra", price=price)
    assert priced(Usage(input_tokens=10, cache_read_tokens=500), settings).usd is None
