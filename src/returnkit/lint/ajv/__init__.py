"""An emulation of Ajv's strict mode."""
