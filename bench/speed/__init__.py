"""What the runner adds to the time and memory that the work itself takes."""
