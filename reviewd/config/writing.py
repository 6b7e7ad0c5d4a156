"""Writes a first `config.toml` with comments, and appends sources to an existing one."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit

from reviewd import config
from reviewd.config.models import Models, ModelSettings
from reviewd.config.sandbox import SandboxSettings
from reviewd.config.section import SettingsTable
from reviewd.config.settings import Settings
from reviewd.config.sources import Source
from reviewd.storage import locked, write_atomically

_ROLES = {
    "reviewer": "Drafts each review. Use your strongest model.",
    "critic": "Checks each draft before you see it. It must be of another family than the reviewer.",
    "triage": "Optional. Writes the one-line observation in the inbox.",
}

_OTHER_MODEL = """\
# Any OpenAI-compatible server can take a role:
# [models.critic]
# provider = "openai-compatible"
# model = "qwen3-coder"
# base_url = "http://127.0.0.1:8080/v1"
"""

_HOSTED_HINTS = """\
# write_token_env = "REVIEWD_WRITE_TOKEN"   # the variable with a token for posting your reviews
# scope = "mine"                            # review only what is asked of you; the rest get diagrams
"""

_REST = """\
[discovery]
# settle = "5m"                  # how long a push must rest before its re-review
# backlog = 10                   # how many changes are reviewed unasked at the first sight of a repository
# skip_branches = ["release/*"]

[gate]
# test = "make test"             # what `reviewd gate test` runs
"""


def first_settings(settings: Settings, unused: Sequence[ModelSettings]) -> str:
    """Returns the file's text. `unused` are models that were found and not chosen, which are offered in comments."""
    parts = [
        "# reviewd's settings. Edits apply at once. Keys and tokens stay in variables, and never go in here.\n",
        "# Let a model be critiqued by its own family. Every page then says so.\n"
        + tomlkit.dumps({"allow_same_family": settings.allow_same_family}),
        "# In USD. At the day's cap, reviews wait for the next day.\n"
        + tomlkit.dumps({"budget": settings.budget.model_dump(include={"per_review", "per_day"})}),
        *(f"# {_ROLES[role]}\n{_table(f'[models.{role}]', model)}" for role, model in settings.models if model),
        *("# Also found here:\n" + _commented(_table("[models.critic]", model)) for model in unused),
        _OTHER_MODEL,
        *map(_source, settings.sources),
        *map(sandbox_table, settings.sandbox),
        _REST,
    ]
    return "\n".join(parts)


def add_sources(path: Path, sources: Sequence[Source]) -> None:
    """Appends the sources as text, so that nothing the person wrote is moved. The result is validated first."""
    path = path.resolve()  # A link into a folder of dotfiles stays a link.
    with locked(path.parent):
        before = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        text = "\n".join([before.rstrip("\n") + "\n", *map(_source, sources)]).lstrip("\n")
        config.parse(text, path)
        write_atomically(path, text)


def set_model(path: Path, in_use: Models, role: str, name: str) -> None:
    """Gives one role another model, and leaves the rest of the file as it is. The result is validated first.

    Naming one model turns the defaults off. So if the file names none, all of those `in_use` are written.
    """
    path = path.resolve()
    with locked(path.parent):
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        if not tomlkit.parse(text).get("models"):
            tables = [_table(f"[models.{other}]", model) for other, model in in_use if model]
            text = "\n".join([text.rstrip("\n") + "\n", *tables]).lstrip("\n")
        document = tomlkit.parse(text)
        document.setdefault("models", {})[role]["model"] = name
        text = tomlkit.dumps(document)
        config.parse(text, path)
        write_atomically(path, text)


def sandbox_table(sandbox: SandboxSettings) -> str:
    values = sandbox.model_dump(mode="json", exclude_unset=True)
    return "[[sandbox]]\n" + tomlkit.dumps({name: value for name, value in values.items() if value})


def _source(source: Source) -> str:
    return _table("[[sources]]", source) + ("" if source.path else _HOSTED_HINTS)


def _table(heading: str, section: SettingsTable) -> str:
    values: Mapping[str, object] = section.model_dump(mode="json", exclude_defaults=True)
    return f"{heading}\n{tomlkit.dumps(values)}"


def _commented(text: str) -> str:
    return "".join(f"# {line}\n" for line in text.splitlines())
