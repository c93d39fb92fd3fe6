"""Installs the toolchains and dependencies that a command needs."""
