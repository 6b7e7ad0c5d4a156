"""What APIs and agent CLIs share when they continue a stored conversation."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.interface import A, CannotResume
from reviewd.errors import Cause, Failure
from reviewd.records.usage import Conversation


def read_state(endpoint: ModelEndpoint, conversation: Conversation, kind: type[A]) -> A:
    """Returns the state of a conversation, or raises `CannotResume` if it is damaged or another model's."""
    if conversation.model != endpoint.model:
        other = conversation.model
        raise CannotResume(f"The stored conversation was with {other.name} through {other.provider}, not {endpoint}.")
    try:
        return kind.model_validate(conversation.state)
    except ValidationError:
        raise CannotResume("The stored conversation is damaged.") from None


def read_progress(saved: str | None, kind: type[A]) -> A | None:
    """Returns the saved turns of an interrupted task, or None if there are none that this version can read."""
    try:
        return kind.model_validate_json(saved) if saved else None
    except ValidationError:
        return None


@contextmanager
def refusal_as_cannot_resume(is_resuming: bool) -> Iterator[None]:
    """Wraps a task's first call. What is refused with a stored conversation may be accepted without it."""
    try:
        yield
    except Failure as failure:
        if is_resuming and failure.cause in (Cause.TOO_LARGE, Cause.REQUEST_REFUSED):
            raise CannotResume(failure.message, fix=failure.fix, cause=failure.cause) from None
        raise
