"""Loads a tree into a frozen Library."""
