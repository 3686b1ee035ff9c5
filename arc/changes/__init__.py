"""A run's changes to files: committed, or held on a branch until the owner decides."""
