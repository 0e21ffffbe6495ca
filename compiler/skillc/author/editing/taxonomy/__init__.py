"""`new taxonomy`: drafts categories from the source folders and the descriptions."""
