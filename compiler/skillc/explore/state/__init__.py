"""A pack's state between stages: one JSON value, changed only by JSON Merge Patch."""
