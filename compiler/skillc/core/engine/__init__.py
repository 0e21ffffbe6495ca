"""Compares a Plan with a tree, and makes the disk match it."""
