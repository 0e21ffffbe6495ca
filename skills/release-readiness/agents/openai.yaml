interface:
  display_name: "Release readiness"
  short_description: "Gives a go or no-go for a release, with the blockers."
