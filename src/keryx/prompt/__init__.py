"""Assembly of the system prompt."""
