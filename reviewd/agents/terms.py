"""What a person should know before their code goes to the chosen models: the caps that apply, and data retention."""

from reviewd.agents.families import makers_id
from reviewd.agents.faults import WITHOUT_RETENTION
from reviewd.agents.prices import is_priced
from reviewd.agents.selection import chosen_models
from reviewd.config import Settings

_NEED_RETENTION = ("claude-fable-5", "claude-opus-5-6")


def describe_caps(settings: Settings) -> str:
    """States the caps in dollars for models whose price is known, and in tokens for the others."""
    budget = settings.budget
    models = [model for _, model in chosen_models(settings) if model]
    unpriced = sorted({model.model for model in models if not is_priced(model)})
    dollars = f"${budget.per_review:g} a review, ${budget.per_day:g} a day"
    if not unpriced:
        return dollars
    tokens = (
        f"{budget.tokens_per_review:,} tokens a review, {budget.tokens_per_day:,} a day,"
        f" and none in dollars, for {' and '.join(unpriced)} (price unknown: `price` in its settings gives one)"
    )
    return f"{dollars}; but {tokens}" if any(is_priced(model) for model in models) else tokens


def retention_notices(settings: Settings) -> list[str]:
    """Returns a sentence for each chosen model that is known to require retention, or else one general sentence."""
    names = sorted({model.model for _, model in chosen_models(settings) if model})
    notices = [
        f"{name} requires 30-day data retention, so its provider keeps your code that long."
        f" {WITHOUT_RETENTION} does not require it."
        for name in names
        if makers_id(name).startswith(_NEED_RETENTION)
    ]
    return notices or ["A provider may keep your code for as long as its data retention terms with you allow."]
