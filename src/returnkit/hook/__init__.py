"""Reviews subagents' returns against their briefs and the dispatch contract. Only `hosts` knows a client."""
