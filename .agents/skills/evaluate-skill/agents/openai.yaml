interface:
  display_name: "Evaluate a skill"
  short_description: "Measures a skill's triggering and its lift on tasks."
