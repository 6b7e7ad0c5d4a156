"""Remembers, for all threads of this process, which models' last call ended in a pause.

A catalogue does not show an empty account or an overload. Without this, drafts would go ahead without their critic.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from reviewd.agents.endpoint import ModelEndpoint
from reviewd.errors import Failure, Pause

_paused: set[ModelEndpoint] = set()


@contextmanager
def tracking_outages(endpoint: ModelEndpoint) -> Iterator[None]:
    """Wraps a call to a model, and notes whether it ends in a pause."""
    try:
        yield
    except Pause:
        _paused.add(endpoint)
        raise
    except Failure:
        _paused.discard(endpoint)
        raise
    _paused.discard(endpoint)


def confirm_recovery(endpoint: ModelEndpoint, tiny_call: Callable[[], object]) -> None:
    """Raises `Pause` if the last call to this model was paused, and `tiny_call` is paused too."""
    if endpoint not in _paused:
        return
    try:
        with tracking_outages(endpoint):
            tiny_call()
    except Pause:
        raise
    except Failure:
        return  # The provider is answering again, even though it refused this call.
