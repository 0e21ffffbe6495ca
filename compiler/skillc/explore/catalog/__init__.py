"""The upstream catalog: what exists elsewhere, under which licence, and what is a copy of what."""
