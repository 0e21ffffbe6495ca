"""`improve` and `proposal attempt`: an agent edits a skill, and only what measures better is kept."""
