"""Pure state machines. Nothing is imported here, so that a flat table never loads the chart engine."""
