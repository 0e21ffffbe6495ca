"""Commands that write sources."""
