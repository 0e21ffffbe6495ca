interface:
  display_name: "Govern a skill change"
  short_description: "Prepares a skill change for a person's approval, or rolls one back."
