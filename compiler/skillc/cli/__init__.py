"""Parses options, calls one function and prints its result."""
