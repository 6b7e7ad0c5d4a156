"""Turns git's error output into typed failures. Git has no error codes, so this one module reads its wording."""

import re

from reviewd.errors import Cause, Failure, Pause

CERTIFICATE_FIX = (
    "If the server's certificate comes from your company's own authority, set SSL_CERT_FILE to a PEM file that holds "
    "that authority's certificate, after the usual ones if you also use public hosts."
)
_SSH_FIX = (
    "Git reaches this repository over ssh, because of its address or a url.<base>.insteadOf setting. Load your key "
    "with `ssh-add`, and check that `git ls-remote` works for it in a terminal."
)
_FETCH_FIX = "Check that the repository and its branch still exist, then run `reviewd queue retry`."

# The first pattern that matches decides. Git runs with LC_ALL=C, so its messages are in English.
_PAUSES = (
    (r"No space left|Disk quota", Cause.DISK_FULL, "Free some disk space."),
    (r"Permission denied \(|Host key verification failed", Cause.BAD_TOKEN, _SSH_FIX),
    (r"\bssh: |cannot run ssh", Cause.NETWORK, _SSH_FIX),
    (
        r"Authentication failed|could not read Username|returned error: 40[13]",
        Cause.BAD_TOKEN,
        "Check that the token is valid and may read this repository.",
    ),
    (r"(?i)unable to access.*certificate", Cause.NETWORK, CERTIFICATE_FIX),
    (
        r"unable to access|Could not resolve|Connection (refused|reset|timed out)|RPC failed|early EOF",
        Cause.NETWORK,
        "Check the network, your proxy's variables and the forge.",
    ),
)

_DAMAGE = re.compile(
    r"""^(?:error|fatal):\ .*(?:
        object\ file\ .*\ is\ empty | (?:loose|packed)\ object\ .*\ is\ corrupt | corrupt\ loose\ object
        | unable\ to\ (?:unpack|parse)\ [0-9a-f]+\ header | inflate:\ data\ stream\ error
        | packfile\ .*\ (?:does\ not\ match|cannot\ be\ accessed) | too\ short\ to\ be\ a\ packfile
        | not\ a\ GIT\ packfile | index\ file\ .*\ is\ too\ small | wrong\ index\ v2\ file\ size
        | (?<!':\ ) unable\ to\ read\ (?:tree\ )?\(?[0-9a-f]{40}  # git grep names, and skips, a file that is absent.
        | bad\ object\ refs/ | does\ not\ point\ to\ a\ valid\ object
        | reference\ broken | line\ in\ \S*packed-refs | bad\ config\ line\ \d+\ in\ file\ (?:\./)?config
        | not\ a\ git\ repository:\ '\.'
    )""",
    re.MULTILINE | re.VERBOSE,
)


class NotARepository(Failure):
    """Git was run in a folder that is not part of a repository."""


class MirrorDamaged(Failure):
    """Files of a mirror are corrupt or missing. It has been marked, and `Mirror.of` will replace it."""


def failure_of(verb: str, stderr: str) -> Failure:
    """Returns the failure for a git command that exited with an error."""
    message = f"git {verb} failed: {summary_of(stderr)}."
    for pattern, cause, fix in _PAUSES:
        if re.search(pattern, stderr):
            return Pause(message, fix=fix, cause=cause)
    if "not a git repository" in stderr:
        return NotARepository(message, cause=Cause.GIT)
    fix = _FETCH_FIX if verb == "fetch" else ""
    return Failure(message, fix=fix, cause=Cause.GIT)


def reports_damage(stderr: str) -> bool:
    """Whether git has met a corrupt file of its repository. It sometimes says so and still exits with 0."""
    return bool(_DAMAGE.search(stderr))


def summary_of(stderr: str) -> str:
    """Returns the end of git's error output on one line, without the credentials of any address in it."""
    one_line = " ".join(stderr.split())
    return re.sub(r"://[^/@\s]+@", "://", one_line)[-500:].rstrip(".")
