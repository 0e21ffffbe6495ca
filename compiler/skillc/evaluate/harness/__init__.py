"""Runs a prompt through an agent host, and records what happened."""
