"""One short module for each job that the command does."""
