"""Signs test users in."""
