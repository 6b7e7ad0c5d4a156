"""What tokens cost. A price that is not known is None, never zero."""

import re
from urllib.parse import urlsplit

from reviewd.agents.families import makers_id
from reviewd.agents.registry import profile_of
from reviewd.config.models import ModelSettings, Price
from reviewd.records.usage import Usage

# These are newer than the data in genai-prices 0.4.
_NEWER = {
    "claude-opus-5-6": {"input": 4, "output": 20, "cache_read": 0.2, "cache_write": 5},
    "claude-sonnet-5-6": {"input": 2, "output": 10, "cache_read": 0.1, "cache_write": 2.5},
}

# Only its maker can serve a closed model, so a gateway passes the maker's price on. An open model costs what its host
# asks, and that may be nothing.
_CLOSED_MODELS = {"anthropic": r"claude-", "openai": r"gpt-\d|o\d", "google": r"gemini-"}


def priced(usage: Usage, settings: ModelSettings) -> Usage:
    """Returns the usage of one call with its cost filled in."""
    if usage.cache_read_tokens + usage.cache_write_tokens > usage.input_tokens:
        return usage.but(usd=None)
    if settings.price:
        return usage.but(usd=_cost_at(settings.price, usage))
    return usage.but(usd=_listed_cost(usage, settings))


def is_priced(settings: ModelSettings) -> bool:
    return priced(Usage(input_tokens=1), settings).usd is not None


def _cost_at(price: Price, usage: Usage) -> float:
    read_rate = price.input if price.cache_read is None else price.cache_read
    write_rate = price.input if price.cache_write is None else price.cache_write
    uncached = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
    sent = uncached * price.input + usage.cache_read_tokens * read_rate + usage.cache_write_tokens * write_rate
    return (sent + usage.output_tokens * price.output) / 1e6


def _listed_cost(usage: Usage, settings: ModelSettings) -> float | None:
    """Tries the provider's own price list, then that of the server's address, then that of the model's maker."""
    profile = profile_of(settings.provider)
    if not profile.bills_tokens:
        return None
    name = makers_id(settings.model)
    if name in _NEWER:
        return _cost_at(Price(**_NEWER[name]), usage)
    lists: list[tuple[str, str | None, str | None]] = []
    if profile.price_list:
        lists.append((settings.model, profile.price_list, None))
    elif urlsplit(settings.base_url or "").scheme == "https":
        lists.append((settings.model, None, settings.base_url))
    lists += [(name, maker, None) for maker, pattern in _CLOSED_MODELS.items() if re.match(pattern, name)]
    for model, provider, url in lists:
        if (cost := _look_up_cost(usage, model, provider, url)) is not None:
            return cost
    return None


def _look_up_cost(usage: Usage, model: str, provider: str | None, url: str | None) -> float | None:
    import genai_prices  # It loads httpx2 and its whole price list, which most commands do not need.

    tokens = genai_prices.Usage(**usage.model_dump(exclude={"usd"}))
    try:
        if provider:
            return float(genai_prices.calc_price(tokens, model, provider_id=provider).total_price)
        return float(genai_prices.calc_price(tokens, model, provider_api_url=url).total_price)
    except LookupError:
        return None
