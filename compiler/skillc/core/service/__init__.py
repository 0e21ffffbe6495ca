"""Service trees: business commands declared over a lower-level program."""
