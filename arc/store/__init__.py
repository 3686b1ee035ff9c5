"""All SQL. One module per table, each a set of functions that take the `Database`.

Queries are written so that PostgreSQL runs them too.
"""
