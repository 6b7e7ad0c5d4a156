"""Whose fault an error is. The provider's or the network's pauses the work; a refused request fails it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.interface import CannotResume
from reviewd.errors import Cause, Failure, Pause
from reviewd.records.usage import Usage

# The words come before the status, which misleads: no credit is a 400 at Anthropic and a 429 at OpenAI, whose
# Responses API also gives 400 for an unknown model. An error inside a 200, or from a CLI, has only words.
_WORDS = {
    # llama.cpp gives a 500 for a tool call that its model garbled, and quotes it. No wait would mend that.
    Cause.NO_ANSWER: "failed to parse (input|tool call)",
    Cause.NO_CREDIT: "insufficient_quota|billing.(error|details)|credit.balance|(spend|usage).limit",
    Cause.MODEL_RETIRED: (
        "model_not_found|not_found_error model:"
        r"|\bmodel (\S+ )?(does not exist|not found|is not supported when using|(from \S+ flag )?is not available)"
    ),
    # OpenAI gives a 429 for one request that is over a whole minute's tokens. No wait would mend that either.
    Cause.TOO_LARGE: (
        "context_length_exceeded|prompt is too long|exceed.{0,30}context|maximum context length|request too large"
    ),
    Cause.BAD_KEY: "authentication_error|invalid_api_key",
    Cause.RATE_LIMITED: "rate.limit|slow_down",
    Cause.PROVIDER_DOWN: "overloaded|service_unavailable",
}

_STATUSES = {
    401: Cause.BAD_KEY,
    402: Cause.NO_CREDIT,
    403: Cause.BAD_KEY,
    404: Cause.MODEL_RETIRED,
    408: Cause.TIMEOUT,
    410: Cause.MODEL_RETIRED,
    413: Cause.TOO_LARGE,
    429: Cause.RATE_LIMITED,
}

_MEANINGS = {
    Cause.MODEL_RETIRED: ("is retired, or unknown to its provider", "Set {table}.model to a current model."),
    Cause.BAD_KEY: ("did not accept the credentials", "{renew}"),
    Cause.NO_CREDIT: ("has no credit left", "Add credit, or raise the limit at the provider."),
    Cause.RATE_LIMITED: ("is rate-limited", "Try again later; if it recurs, lower review.slots."),
    Cause.PROVIDER_DOWN: ("is overloaded or down", "Try again later."),
    Cause.NETWORK: ("cannot be reached", "Check the network and the server."),
    Cause.TIMEOUT: ("gave no answer in time", "If it is only slow, raise {table}.timeout."),
    Cause.TOO_LARGE: ("was sent more than it can read", "Set {table}.context_tokens to what the model can hold."),
    Cause.REQUEST_REFUSED: ("refused the request", ""),
    Cause.NO_ANSWER: ("gave no valid answer", "Try again, or set {table}.model to a stronger model."),
}

_OF_THE_REQUEST = {Cause.TOO_LARGE, Cause.REQUEST_REFUSED, Cause.NO_ANSWER}

_paused: set[ModelEndpoint] = set()


def classify(status: int | None, said: str) -> Cause:
    """`said` is the error's type, code and message."""
    for cause, words in _WORDS.items():
        if re.search(words, said, re.IGNORECASE):
            return cause
    if status and status >= 500:
        return Cause.PROVIDER_DOWN
    return _STATUSES.get(status or 0, Cause.REQUEST_REFUSED)


def fault(
    endpoint: ModelEndpoint, cause: Cause, said: str = "", *, retry_after: timedelta | None = None, log_in: str = ""
) -> Failure:
    """The error to raise, naming the model and its setting."""
    meaning, fix = _MEANINGS[cause]
    message = f"The model {endpoint} {meaning}{': ' if said else ''}{_quotable(said, endpoint.key)}."
    fix = fix.format(table=f"models.{endpoint.role}", renew=_renewal(endpoint) or log_in)
    if endpoint.settings.base_url and cause in (Cause.MODEL_RETIRED, Cause.NETWORK):
        fix += f" {endpoint.setting('base_url')} is {endpoint.settings.base_url}."
    if cause in _OF_THE_REQUEST:
        return Failure(message, fix=fix, cause=cause)
    return Pause(message, fix=fix, cause=cause, retry_after=retry_after, setting=endpoint.setting("model"))


def over_budget(endpoint: ModelEndpoint, estimate: Usage) -> Failure:
    cap = "budget.tokens_per_review" if estimate.usd is None else "budget.per_review"
    return Failure(
        f"What is left of the budget cannot pay for a call of about {estimate.input_tokens:,} tokens to {endpoint}.",
        fix=f"Raise {cap}.",
        cause=Cause.TOO_LARGE,
    )


def _renewal(endpoint: ModelEndpoint) -> str:
    if endpoint.key_env:
        return f"Put a valid key in {endpoint.key_env}."
    if endpoint.settings.base_url:
        return f"Set {endpoint.setting('key_env')} to the variable that holds its key."
    return ""


def _quotable(said: str, key: str) -> str:
    """Servers echo keys, whole or with the middle starred out."""
    keys = [r"\bsk-[\w*.-]{6,}", r"(?<=Bearer )\S+", *([re.escape(key)] if key else [])]
    hidden = re.sub("|".join(reversed(keys)), "[key]", said)
    return " ".join("".join(c if c.isprintable() else " " for c in hidden[:400]).split()).rstrip(".")


@contextmanager
def watched(endpoint: ModelEndpoint) -> Iterator[None]:
    """Remember, for every slot of this process, whether the last call to a model was paused.

    A catalogue knows nothing of an empty account or an overload, and would let drafts go ahead without their critic.
    """
    try:
        yield
    except Pause:
        _paused.add(endpoint)
        raise
    except Failure:
        _paused.discard(endpoint)
        raise
    _paused.discard(endpoint)


def confirm_recovery(endpoint: ModelEndpoint, call: Callable[[], object]) -> None:
    """Raise `Pause` if the last call to this model was paused, and a tiny `call` is paused too."""
    if endpoint in _paused:
        try:
            with watched(endpoint):
                call()
        except Pause:
            raise
        except Failure:
            return  # The provider is answering again, even if not to this.


@contextmanager
def refused_resume(resuming: bool) -> Iterator[None]:
    """Around a task's first call: what is refused with a stored conversation may be accepted without it."""
    try:
        yield
    except Failure as failure:
        if resuming and failure.cause in (Cause.TOO_LARGE, Cause.REQUEST_REFUSED):
            raise CannotResume(failure.message, fix=failure.fix, cause=failure.cause) from None
        raise
