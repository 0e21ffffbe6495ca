"""Ways to search and show a library."""
