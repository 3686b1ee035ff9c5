"""`arc simulate`: the real queue, gates, limits and budgets under a virtual clock, fed from the home's history."""
