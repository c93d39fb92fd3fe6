"""What is to be proved, what was observed, and the verdict that follows. Plain data and pure functions."""
