"""What a command that has run proves."""
