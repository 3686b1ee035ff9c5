"""Every state machine that a home runs, drawn."""

from arc.app import App
from arc.changes.applying import CHANGESET_STATES
from arc.charts import to_mermaid
from arc.governance.agents import AGENT_STATES
from arc.governance.ledger import TRANSACTION_STATES
from arc.grants import GRANT_STATES
from arc.outbox import EFFECT_STATES
from arc.tasks.lifecycle import TASK_STATES
from arc.watch.states import RUN_STATES


def diagrams(app: App) -> dict[str, str]:
    tables = (
        TASK_STATES,
        RUN_STATES,
        CHANGESET_STATES,
        EFFECT_STATES,
        AGENT_STATES,
        GRANT_STATES,
        TRANSACTION_STATES,
    )
    return {table.name: to_mermaid(table) for table in tables}
