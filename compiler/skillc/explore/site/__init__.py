"""A static catalog of a library, and its live preview."""
