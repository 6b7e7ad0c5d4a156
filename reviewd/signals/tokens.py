"""Finds secrets by their format: tokens that start with an issuer's prefix."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple


class Secret(NamedTuple):
    """The position and kind of a secret. It never spans lines."""

    start: int
    end: int
    kind: str


# detect-secrets is slow to import (it brings an HTTP client), and some of its patterns are quadratic. So a
# detector is loaded only for a word with its tokens' prefix, and is tried only at the start of that word.
_DETECTORS = {
    "artifactory.ArtifactoryDetector": r"AKCp",
    "aws.AWSKeyDetector": r"A(?:3T[A-Z0-9]|BIA|CCA|KIA|SIA)(?=[A-Z0-9]{16}(?![A-Za-z0-9+/]))",
    "discord.DiscordBotTokenDetector": r"[MNO](?=[\w-]{23,25}\.[\w-]{6}\.[\w-]{27})",
    "github_token.GitHubTokenDetector": r"gh[pousr]_",
    "gitlab_token.GitLabTokenDetector": r"gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941",
    "jwt.JwtTokenDetector": r"eyJ",
    "mailchimp.MailchimpDetector": r"(?=[0-9a-f]{32}-us\d)",
    "pypi_token.PypiTokenDetector": r"pypi-AgE",
    "sendgrid.SendGridDetector": r"SG\.",
    "slack.SlackDetector": r"xox[abposr]-|https://hooks\.slack\.com/services/T\w{1,20}/B\w{1,20}/",
    "square_oauth.SquareOAuthDetector": r"sq0csp-",
    "stripe.StripeDetector": r"[rs]k_live_",
    "telegram_token.TelegramBotTokenDetector": r"\d{8,10}:AA",
    "twilio.TwilioKeyDetector": r"SK(?=[0-9a-f]{32}\b)",
}

# Prefixes that detect-secrets does not cover.
_OTHER_PREFIXES = {
    "Anthropic key": r"sk-ant-",
    "OpenRouter key": r"sk-or-v1-",
    "OpenAI key": r"sk-(?:proj|svcacct|admin|None)-|sk-(?=[A-Za-z0-9]{20}T3BlbkFJ)",
    "API key": r"sk-(?=[A-Za-z0-9]{32})",
    "Google key": r"AIza(?=[\w-]{35})|GOCSPX-|ya29\.",
    "Hugging Face token": r"hf_(?=[A-Za-z0-9]{34})",
    "Groq key": r"gsk_(?=[A-Za-z0-9]{48})",
    "xAI key": r"xai-(?=[A-Za-z0-9]{60})",
    "Perplexity key": r"pplx-(?=[A-Za-z0-9]{40})",
    "Replicate token": r"r8_(?=[A-Za-z0-9]{37})",
    "NVIDIA key": r"nvapi-(?=[\w-]{60})",
    "Amazon Bedrock key": r"ABSK(?=[A-Za-z0-9+/]{100})|bedrock-api-key-(?=[A-Za-z0-9+/]{40})",
    "GitHub token": r"github_pat_(?=[A-Za-z0-9]{20})",
    "Azure DevOps token or Azure key": r"(?=[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{26})",
    "Atlassian token": r"AT[AC]TT3",
    "npm token": r"npm_(?=[A-Za-z0-9]{36})",
    "Docker token": r"dckr_[po]at_",
    "Slack token": r"xapp-\d-|xoxe[.-]",
    "Stripe webhook secret": r"whsec_(?=[A-Za-z0-9+/]{32})",
    "Vault token": r"hv[sb]\.(?=[\w-]{24})",
    "age key": r"AGE-SECRET-KEY-1",
    "private key in base64": r"LS0tLS1CRUdJTiB(?:SU0EgUFJJ|QUklWQVRF|FQyBQUklW|PUEVOU1NI)",
}

_PREFIXES = {name: re.compile(prefix, re.ASCII) for name, prefix in (_DETECTORS | _OTHER_PREFIXES).items()}
_ANY_PREFIX = re.compile("|".join(prefix.pattern for prefix in _PREFIXES.values()), re.ASCII)
_TOKEN_BYTES = bytes(re.fullmatch(rb"[\w.:/+-]", bytes([byte])) is not None for byte in range(256))
_LONG_RUN = re.compile(b"\1" * 20 + b"\1*")
# An escape such as `\n` or `%3D` ends a word as a space does.
_WORD = re.compile(r"(?:\\[nrt]|%[0-9A-F]{2})?(?P<word>[A-Za-z0-9]+)")
_REST = re.compile(r"(?:[\w-]++|\.(?=[\w-]))*+", re.ASCII)
_BASE64_REST = re.compile(r"[A-Za-z0-9+/]*+=*+")
_IN_BASE64 = ("ABSK", "bedrock-", "whsec_", "LS0t")
_PLACEHOLDER = re.compile(r"x{8}|0{12}|(?<![a-z0-9])(?:your|here|placeholder|redacted)(?![a-z0-9])", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[a-z]+(?:[_.-][a-z]+\d{0,2})+")


def find_tokens(text: str) -> Iterator[Secret]:
    """Yields the tokens in `text`, leaving out placeholders and identifiers that share a prefix."""
    end = 0
    for start in _candidate_starts(text):
        if start >= end and (prefix := _ANY_PREFIX.match(text, start)):
            rest_pattern = _BASE64_REST if prefix[0].startswith(_IN_BASE64) else _REST
            rest = rest_pattern.match(text, prefix.end())
            assert rest
            end = rest.end()
            if len(rest[0]) >= 16 and not _IDENTIFIER.fullmatch(rest[0]) and not _PLACEHOLDER.search(rest[0]):
                yield from _confirm_token(text, start, end)


def _candidate_starts(text: str) -> Iterator[int]:
    """Yields each position where a token could start.

    Translating bytes finds the few long runs far faster than a character class does.
    """
    is_token_byte = text.encode("ascii", "replace").translate(_TOKEN_BYTES)
    for run in _LONG_RUN.finditer(is_token_byte):
        for word in _WORD.finditer(text, max(run.start() - 1, 0), run.end()):
            yield word.start("word")


def _confirm_token(text: str, start: int, end: int) -> Iterator[Secret]:
    name = next(name for name, prefix in _PREFIXES.items() if prefix.match(text, start))
    if name in _OTHER_PREFIXES:
        yield Secret(start, end, name)
        return
    kind, patterns = _load_detector(name)
    if any(pattern.match(text[start:end]) for pattern in patterns):
        yield Secret(start, end, kind)


@cache
def _load_detector(name: str) -> tuple[str, list[re.Pattern[str]]]:
    """Returns a detect-secrets plugin's name and patterns.

    The library's scanner is not used: it keeps global settings, obeys allow-list comments and can make network
    requests.
    """
    module, _, class_name = name.partition(".")
    detector = getattr(import_module(f"detect_secrets.plugins.{module}"), class_name)()
    return detector.secret_type, list(detector.denylist)
