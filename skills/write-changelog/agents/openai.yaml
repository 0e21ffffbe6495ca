interface:
  display_name: "Write a changelog"
  short_description: "Turns the commits since the last release into notes for users."
