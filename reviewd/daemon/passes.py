"""One pass of a stage without a daemon, as `reviewd run` makes it."""

from reviewd.daemon.health import HealthMonitor
from reviewd.daemon.jobs import reflect
from reviewd.outcomes.heartbeat import Heartbeat
from reviewd.records.outcome import Stage
from reviewd.stages import atlas, discovery, housekeeping, mapping, review, triage
from reviewd.stages.context import StageContext


def run_pass(stage: Stage, context: StageContext) -> None:
    """Runs the stage, and then the mapping and triage that it may have made due."""
    match stage:
        case Stage.DISCOVERY:
            _discover(context)
        case Stage.REVIEW:
            review.run(context)
            context.attempt(Stage.MAP, mapping.run)
        case Stage.REFLECTION:
            context.attempt(stage, reflect)
        case Stage.ATLAS:
            context.attempt(stage, atlas.run)
        case Stage.HOUSEKEEPING:
            context.attempt(stage, housekeeping.run)
        case Stage.HEALTH:
            context.attempt(stage, HealthMonitor().run)
        case _:
            raise ValueError(f"{stage} cannot be run alone.")


def _discover(context: StageContext) -> None:
    heartbeat = Heartbeat(context.home)
    if not heartbeat.running():
        # The person runs the stages without a daemon, so health must stop reporting one that died earlier.
        heartbeat.mark_stopped()
    discovery.run(context)
    context.attempt(Stage.MAP, mapping.run)
    context.attempt(Stage.TRIAGE, triage.run)
