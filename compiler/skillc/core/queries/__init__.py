"""The query cache: each result is kept with the reads that made it, and holds until one of those changes."""
