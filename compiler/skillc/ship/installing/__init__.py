"""Puts bundles into the folders that hosts read, and keeps a lock file of what is there."""
