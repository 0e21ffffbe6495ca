"""Reads traces as other programs write them."""
