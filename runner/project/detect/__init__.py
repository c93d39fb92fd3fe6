"""What the files of a checkout say about it. Nothing here starts a process."""
