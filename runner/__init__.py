"""Runs the test plan of a pull request. This package is internal: the command is the interface."""
