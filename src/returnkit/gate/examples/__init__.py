"""Checks the worked examples in agents' instructions: the files under the map's `examples`."""
