"""Databases that the runner makes for one run, and throws away."""
