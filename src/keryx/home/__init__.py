"""The files of a home: config, soul, memory, skills and project rules."""
