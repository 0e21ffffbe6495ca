interface:
  display_name: "Author a skill"
  short_description: "Writes or rewrites one skill, and builds it."
