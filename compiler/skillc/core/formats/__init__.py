"""Readers for single files: YAML, frontmatter and Markdown links."""
