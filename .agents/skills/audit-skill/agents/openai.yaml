interface:
  display_name: "Audit a skill"
  short_description: "Checks a skill for safety and portability, without running it."
