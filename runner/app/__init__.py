"""The app under test: how it starts, where it listens and what it logs."""
