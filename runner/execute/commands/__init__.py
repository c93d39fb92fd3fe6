"""Performs the steps that need no browser: commands, probes, requests, files, and the assertions about them."""

from runner.execute.commands.performer import Commands

__all__ = ["Commands"]
