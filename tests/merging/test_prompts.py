"""The operator's prompts, as the models receive them."""

import re

from tests.merging.scenario import PRICES
from tests.standins.github_controls import WorkflowRun


def prompt_text(request):
    """Returns both parts of a prompt, without the commit ids, which differ from run to run."""
    text = f"{request.system}\n\n======== user ========\n\n{request.prompt}"
    return re.sub(r"(?m)^> [0-9a-f]{7,} ", "> COMMIT ", text)


def test_golden_prompts_for_a_conflict(scenario, shop, models, golden):
    scenario.open({"prices.py": PRICES + "ROUNDING = 2\n"})
    shop.commit({"prices.py": PRICES + "CITY = 'Oslo'\n"})
    scenario.resolves("CITY = 'Oslo'\nROUNDING = 2\n")
    models.requests.clear()
    scenario.operate()
    proposer, critic = models.requests
    golden("conflict.md", prompt_text(proposer))
    golden("conflict_critic.md", prompt_text(critic))


def test_golden_prompts_for_a_ci_fix(scenario, shop, models, golden):
    shop.set_ci(scenario.tip(), "passing")
    scenario.merged({"total.txt": "total = smu(prices)\n"})
    shop.server.runs.append(WorkflowRun("ci.yml", scenario.tip(), "failure", "total.txt:1: undefined name smu"))
    scenario.repairs("total.txt", "smu", "sum")
    models.requests.clear()
    scenario.operate()
    proposer, critic = models.requests
    golden("repair.md", prompt_text(proposer))
    golden("repair_critic.md", prompt_text(critic))
