"""The parts of `scripts/benchmark.py`. They need only the standard library, and import no returnkit."""
