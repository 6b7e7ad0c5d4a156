"""Renders the engine's prompts from the templates in this folder."""

from pathlib import Path

from reviewd.agents.prompting import PromptTemplates
from reviewd.engine.prompt_diff import describe
from reviewd.engine.prompts.map_outline import outline
from reviewd.records.left_behind import by_file

_TEMPLATES = PromptTemplates(Path(__file__).parent, {"outline": outline, "describe": describe, "by_file": by_file})


def render(name: str, **values: object) -> str:
    return _TEMPLATES.render(name, **values)
