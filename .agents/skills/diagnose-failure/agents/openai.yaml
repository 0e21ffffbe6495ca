interface:
  display_name: "Diagnose a failure"
  short_description: "Finds and confirms the cause of a bug or failing test."
