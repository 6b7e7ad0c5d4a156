"""Marks where Claude should cache a conversation. It caches only where asked, also in a cloud or behind a gateway."""

from reviewd.agents.answers import Json

CACHE_MARK = {"cache_control": {"type": "ephemeral"}}


def with_cache_marks(messages: list[Json]) -> list[Json]:
    """Returns the messages with a mark at the end of this request, and at the end of the previous request.

    From a mark, Claude searches only twenty blocks back for a cached prefix, and one turn can add more than that.
    The marks are on blocks, because clouds and gateways do not all take the request's own `cache_control` field.
    """
    replies = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    ends_of_requests = [len(messages) - 1, *(index - 1 for index in replies[-1:])]
    marked = list(messages)
    for index in ends_of_requests:
        marked[index] = with_cache_mark(messages[index])
    return marked


def with_cache_mark(message: Json) -> Json:
    content = message["content"]
    *earlier, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return message | {"content": [*earlier, last | CACHE_MARK]}
