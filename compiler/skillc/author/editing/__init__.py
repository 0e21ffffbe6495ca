"""Commands that write sources: init, new, import, adopt, rename and bump."""
