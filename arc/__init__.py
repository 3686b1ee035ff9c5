"""Arc: a dispatcher that lets an LLM agent work unattended."""
