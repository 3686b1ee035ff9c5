"""One module per command of `arc`, loaded on demand. Each defines `command`.

A run may call only those that set `FOR_RUNS = True`; what it may do with them is checked further down.
"""
