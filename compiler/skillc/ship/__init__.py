"""Bundles, a Git remote as their registry, and installing them."""
