"""Turns a Library into a Plan: every generated path with its content."""
