"""What each agent host does with a skill."""
