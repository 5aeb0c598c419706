"""The adapter for Claude Code: its hook payloads, its transcripts and its settings file."""
