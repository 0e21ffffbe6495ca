"""Checks and measurements of skills."""
