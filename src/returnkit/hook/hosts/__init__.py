"""One adapter for each agent client that the hook runs in."""
