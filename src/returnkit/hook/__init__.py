"""Reviewing returns against their briefs, and the dispatch contract. Only `claude_code` knows a host."""
