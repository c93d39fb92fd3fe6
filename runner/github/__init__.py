"""The API, the workflow's event and the trust gate."""
