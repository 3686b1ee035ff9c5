"""The dashboard: pages, a JSON API, live events, metrics and webhooks, all over the command layer."""
