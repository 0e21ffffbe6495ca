"""Finds mistakes and risks that do not stop a build."""
