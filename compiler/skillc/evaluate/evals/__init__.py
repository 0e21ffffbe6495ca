"""Measures a library against its datasets, and holds the measurements to floors and baselines."""
