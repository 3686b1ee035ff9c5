"""The dispatcher. `cycle` is the place to start reading."""
