"""Benchmarks that run the installed command from outside. See docs/benchmarks.md."""
