"""`import`: copies skills from any layout into the sources, so that they build."""
