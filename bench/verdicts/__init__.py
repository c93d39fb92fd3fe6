"""How often the runner gives the right verdict on third-party apps with seeded bugs."""
