"""Translates a plugin from Claude Code's form into another host's. `plugin.Translator` is the way in."""
