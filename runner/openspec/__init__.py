"""The tests of an OpenSpec change, and the documents that record their results."""
