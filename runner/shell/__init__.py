"""Reads, runs and judges shell commands."""
