"""Joins the pieces of a route's path, and writes every framework's parameters as `{name}`."""

import re
from collections.abc import Mapping, Sequence

_PARAMETER = re.compile(
    r"""(?x)
      \(\?P?< (\w+) > (?: [^()] | \( (?: [^()] | \([^()]*\) )* \) )* \)    # (?P<id>\d+)
    | < (?: [^<>]* : )? (\w+) >                                            # <int:id>
    | \{ \** ([\w-]+) (?: [^{}] | \{[^{}]*\} )* \}                         # {id:int}, {*rest}, {rest...}
    | \[+ (?: \.\.\. )? ([\w-]+) \]+                                       # [id], [...rest]
    | (?<! \w ) : ([A-Za-z_]\w*) (?: \( [^()]* \) | \{ (?: [^{}] | \{[^{}]*\} )* \} )? [?*+]?   # :id, :id(\d+)
    | (?<! \w ) \* ([A-Za-z_]\w*)                                          # *rest
    """
)
_TOKEN = re.compile(r"\[(\w+)(?:=([^\]]*))?\]")
_NAMED_PARAMETER = re.compile(r"\{[^{}]*\}")
_MAX_LISTED_SEGMENTS = 2


def join_paths(prefix: str, path: str) -> str:
    """Puts one slash between two pieces. A piece that starts with `~` is absolute, as in ASP.NET."""
    if not prefix or path.startswith("~"):
        return path
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path else prefix


def fill_tokens(path: str, tokens: Mapping[str, str], *, use_defaults: bool = False) -> str:
    """Replaces each `[token]` or `[token=default]` that has a text."""

    def replacement(token: re.Match[str]) -> str:
        default = token[2] if use_defaults and token[2] is not None else token[0]
        return tokens.get(token[1].lower(), default)

    return _TOKEN.sub(replacement, path)


def slug(name: str) -> str:
    """Returns `sign-in` for `SignIn`."""
    return re.sub("(?<=[a-z])(?=[A-Z])", "-", name).lower()


def normalize_path(path: str, *, keeps_slash: bool) -> str:
    """Returns a whole path in the form `/orders/{id}`."""
    path = path.removeprefix("~").replace("{$}", "")
    path = _PARAMETER.sub(lambda parameter: "{" + parameter[parameter.lastindex or 0] + "}", path)
    path = re.sub("/+", "/", f"/{path}")
    return path if keeps_slash else path.rstrip("/") or "/"


def without_parameter_names(path: str) -> str:
    """Returns what a client can tell of a route: `/orders/{id}` and `/orders/{pk}` are the same."""
    return _NAMED_PARAMETER.sub("{}", path)


def merge_paths(paths: Sequence[str]) -> str:
    """Returns one path for several with as many segments: `/oauth/{gitea|slack}`, or `/oauth/{…}` for more."""

    def merge(segments: Sequence[str]) -> str:
        distinct = sorted(set(segments))
        if len(distinct) == 1:
            return distinct[0]
        is_listed = len(distinct) <= _MAX_LISTED_SEGMENTS and all(distinct) and "{" not in "".join(distinct)
        return "{" + ("|".join(distinct) if is_listed else "…") + "}"

    return "/".join(map(merge, zip(*(path.split("/") for path in paths), strict=True)))
