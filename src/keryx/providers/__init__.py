"""Model endpoints and their wire formats."""
