"""Wording and project facts to Checks, without a model."""
