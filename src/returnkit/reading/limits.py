"""Limits on input, set far above real use. Update the manual when one changes."""

MAX_SIZE = 16 * 2**20
MAX_DEPTH = 128
MAX_DIGITS = 500  # Python can be configured to refuse integers past 640
MAX_ALIASED_VALUES = 250_000
MAX_ALIASED_TEXT = MAX_SIZE
