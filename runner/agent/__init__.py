"""A model drafts Checks and patches. It never decides a verdict."""
