"""What code demands of a Check that a model wrote."""
