"""The one door to processes, git and files, and the redaction of what comes out of them."""
