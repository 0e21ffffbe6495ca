"""Evaluations that run something: trigger and task cases in a host, and the scripts of skills."""
