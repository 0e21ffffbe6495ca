interface:
  display_name: "Improve a skill"
  short_description: "Edits a skill from its failing cases, and keeps only what scores better."
