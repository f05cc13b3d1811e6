"""Benchmarks of skinmask and other libraries: `python -m benchmarks --help`."""
