"""Serves a library to agents over the Model Context Protocol."""
