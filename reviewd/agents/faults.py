"""Turns a provider's error into ours. A fault of the provider or the network pauses the work; any other fails it."""

import re
from datetime import timedelta

from reviewd.advice import how_to_change_model, how_to_replace
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.errors import Cause, Failure, Pause
from reviewd.records.usage import Usage

WITHOUT_RETENTION = "claude-opus-5-5"
"""The strongest Claude that an organisation without 30-day data retention can use."""

# The provider's codes and words are tried before its status, which misleads: no credit is a 400 at Anthropic and a 429
# at OpenAI, whose Responses API also gives 400 for an unknown model. Inside a 200, or from a CLI, there are only words.
_CAUSE_BY_WORDS = {
    # llama.cpp gives a 500 for a tool call that its model garbled, and quotes it. Waiting would not help.
    Cause.NO_ANSWER: "failed to parse (input|tool call)",
    Cause.DECLINED: r"(cyber|bio)_policy|policy_violation|invalid_prompt|content_filter",
    Cause.NO_CREDIT: (
        "insufficient_quota|billing.error|credit.balance|(spend|usage).limit|spending cap|credits are depleted"
    ),
    Cause.MODEL_RETIRED: (
        "model_not_found|not_found_error model:|DeploymentNotFound|model identifier is invalid"
        r"|\bmodel (\S+ )?(does not exist|not found|is not supported when using|(from \S+ flag )?is not available)"
    ),
    # OpenAI gives a 429 for one request that is over a whole minute's tokens. Waiting would not help that either.
    Cause.TOO_LARGE: (
        "context_length_exceeded|(prompt|input) is too long|exceed.{0,30}context|maximum context length"
        "|request too large"
    ),
    Cause.BAD_KEY: "authentication_error|invalid_api_key",
    Cause.RATE_LIMITED: "rate.limit|slow_down|RESOURCE_EXHAUSTED|throttlingException",
    Cause.PROVIDER_DOWN: "overloaded|service_?unavailable",
}
# These types say that the fault is temporary only where there is no status to say otherwise.
_TEMPORARY_TYPES = r"\b(api_error|timeout_error|server_error|(internalServer|modelStreamError|modelTimeout)Exception)\b"

_CAUSE_BY_STATUS = {
    401: Cause.BAD_KEY,
    402: Cause.NO_CREDIT,
    403: Cause.BAD_KEY,
    404: Cause.MODEL_RETIRED,
    408: Cause.TIMEOUT,
    410: Cause.MODEL_RETIRED,
    413: Cause.TOO_LARGE,
    429: Cause.RATE_LIMITED,
}

_MEANING_AND_FIX = {
    Cause.MODEL_RETIRED: ("is retired, or unknown to its provider", "{replace}"),
    Cause.BAD_KEY: ("did not accept the credentials", "{renew}"),
    Cause.NO_CREDIT: ("has no credit left", "Add credit, or raise the limit at the provider."),
    Cause.RATE_LIMITED: ("is rate-limited", "Try again later; if it recurs, lower review.slots."),
    Cause.PROVIDER_DOWN: ("is overloaded or down", "Try again later."),
    Cause.NETWORK: ("cannot be reached", "Check the network and the server."),
    Cause.TIMEOUT: ("gave no answer in time", "If it is only slow, raise {table}.timeout."),
    Cause.TOO_LARGE: ("was sent more than it can read", "Set {table}.context_tokens to what the model can hold."),
    Cause.REQUEST_REFUSED: ("refused the request", ""),
    Cause.DECLINED: (
        "declined this change on grounds of policy",
        "Harmless code, above all security code, can trigger that, and the same request would be declined again."
        " Set {table}.model to another model, or review this change yourself.",
    ),
    Cause.NO_ANSWER: ("gave no valid answer", "Try again, or set {table}.model to a stronger model."),
}

_FAULTS_OF_THE_REQUEST = {Cause.TOO_LARGE, Cause.REQUEST_REFUSED, Cause.DECLINED, Cause.NO_ANSWER}

ENABLE_TOOL_CALLS = (
    "Start llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and the --tool-call-parser for this model."
    " With Ollama, choose a model that is listed with tools."
)

# Every change would meet these in the same way, whatever status they come with: (words, meaning, fix).
_SETUP_FAULTS = [
    (
        r"(data|day).retention|retention.(mode|required|policy)",
        "requires 30-day data retention, which your organisation has not switched on",
        f'Set {{table}}.model to a model that does not, such as "{WITHOUT_RETENTION}" (if you have no config.toml,'
        " `reviewd init` writes one), or switch retention on at the provider.",
    ),
    (
        "--jinja|--enable-auto-tool-choice|--tool-call-parser|does not support tools",
        "is on a server that has tool calls switched off",
        ENABLE_TOOL_CALLS,
    ),
    (
        "on-demand throughput isn.t supported",
        "is served only through an inference profile",
        'Set {table}.model to the id of one, which starts with "global." or a region such as "us.".',
    ),
]


def classify(status: int | None, words: str) -> Cause:
    """Returns the cause of a provider's error. `words` are its type, code and message."""
    for cause, pattern in _CAUSE_BY_WORDS.items():
        if re.search(pattern, words, re.IGNORECASE):
            return cause
    if status in (None, 200) and re.search(_TEMPORARY_TYPES, words, re.IGNORECASE):
        return Cause.PROVIDER_DOWN
    # Gemini also says this in a 429 that only lasts a minute. From a CLI, without a status, it means an empty account.
    if status is None and "billing details" in words:
        return Cause.NO_CREDIT
    if status and status >= 500:
        return Cause.PROVIDER_DOWN
    return _CAUSE_BY_STATUS.get(status or 0, Cause.REQUEST_REFUSED)


def fault(
    endpoint: ModelEndpoint, cause: Cause, detail: str = "", *, retry_after: timedelta | None = None, log_in: str = ""
) -> Failure:
    """Returns the error to raise, which names the model and its setting. `log_in` says how to renew its login."""
    meaning, fix = _MEANING_AND_FIX[cause]
    renew = _how_to_renew(endpoint, log_in) if cause is Cause.BAD_KEY else ""
    fix = fix.format(table=f"models.{endpoint.role}", renew=renew, replace=how_to_change_model(endpoint.role))
    if endpoint.settings.base_url and cause in (Cause.MODEL_RETIRED, Cause.NETWORK):
        fix += f" {endpoint.setting('base_url')} is {endpoint.settings.base_url}."
    message = _message(endpoint, meaning, detail)
    if cause in _FAULTS_OF_THE_REQUEST:
        return Failure(message, fix=fix, cause=cause)
    return Pause(message, fix=fix, cause=cause, retry_after=retry_after, setting=endpoint.setting("model"))


def setup_fault(endpoint: ModelEndpoint, words: str) -> Pause | None:
    """Returns a pause for all work, if a provider's error shows that the account or the server is set up wrongly."""
    for pattern, meaning, fix in _SETUP_FAULTS:
        if re.search(pattern, words, re.IGNORECASE):
            return not_set_up(endpoint, meaning, fix.format(table=f"models.{endpoint.role}"), words)
    return None


def not_set_up(endpoint: ModelEndpoint, meaning: str, fix: str, detail: str = "") -> Pause:
    """Returns a pause for all work. `meaning` completes a sentence that starts with the model's name."""
    return Pause(_message(endpoint, meaning, detail), fix=fix, cause=Cause.NO_MODEL, setting=endpoint.setting("model"))


def over_budget(endpoint: ModelEndpoint, estimate: Usage) -> Failure:
    cap = "budget.tokens_per_review" if estimate.usd is None else "budget.per_review"
    return Failure(
        f"What is left of the budget cannot pay for a call of about {estimate.input_tokens:,} tokens to {endpoint}.",
        fix=f"Raise {cap}.",
        cause=Cause.TOO_LARGE,
    )


def _message(endpoint: ModelEndpoint, meaning: str, detail: str) -> str:
    ending = f": {_safe_to_show(detail, endpoint.key)}" if detail else ""
    return f"The model {endpoint} {meaning}{ending}."


def _how_to_renew(endpoint: ModelEndpoint, log_in: str) -> str:
    if endpoint.key_env:
        return f"Put a valid key in {endpoint.key_env}. {how_to_replace(endpoint.key_env)}"
    if endpoint.settings.base_url:
        return f"Set {endpoint.setting('key_env')} to the variable that holds its key. {log_in}".strip()
    return log_in


def _safe_to_show(text: str, key: str) -> str:
    """Shortens a server's text to one line, and masks keys. Servers echo them whole or with the middle starred out."""
    patterns = [re.escape(key)] if key else []
    patterns += [r"(?<=Bearer )\S+", r"\bsk-[\w*.-]{6,}"]
    masked = re.sub("|".join(patterns), "[key]", text)
    printable = "".join(char if char.isprintable() else " " for char in masked[:400])
    return " ".join(printable.split()).rstrip(".")
