"""Which commands must not be run."""
