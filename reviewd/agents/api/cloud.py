"""What the providers in a cloud share: optional packages, and logins that the cloud's own library renews."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.faults import fault, not_set_up
from reviewd.errors import Cause


@contextmanager
def needing_extra(endpoint: ModelEndpoint) -> Iterator[None]:
    """Wraps the import of a cloud's library, which is in the extra that has the provider's name."""
    try:
        yield
    except ImportError as error:
        extra = endpoint.model.provider
        fix = f"Add the `{extra}` extra: in reviewd's folder, run `{sys.executable} -m pip install -e '.[{extra}]'`."
        raise not_set_up(endpoint, f"needs the package {error.name}, which is not installed", fix) from None


@dataclass
class TokenLogin:
    """A `CloudLogin` that keeps the token that it last fetched."""

    endpoint: ModelEndpoint
    advice: str
    fetch_token: Callable[[], str]
    """Is called before every request. The libraries cache their tokens."""
    login_errors: tuple[type[Exception], ...]
    network_errors: tuple[type[Exception], ...]
    _token: str = field(default="", repr=False)

    def refresh(self) -> None:
        try:
            self._token = self.fetch_token()
        except self.network_errors as error:
            raise fault(self.endpoint, Cause.NETWORK, str(error)) from None
        except self.login_errors as error:
            raise not_set_up(self.endpoint, "has no valid login", self.advice, str(error)) from None

    def token(self) -> str:
        return self._token
