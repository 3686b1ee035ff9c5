"""The keys of [workflows]."""

from arc.settings.keys import Table, duration, integer


class Workflows(Table):
    """Workflows and actors."""

    dormant_after = duration("7d", "A workflow that could not move for this long waits for you.")
    max_visits = integer(4, "How often a workflow may enter one state before it asks you.", 1)
    max_messages = integer(50_000, "Messages among actors from one cause; more is a runaway cycle.", 10)
    timeout = duration("45s", "A tick ends a chart's or a type's own code that takes longer.")
