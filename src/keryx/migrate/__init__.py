"""Import from OpenClaw."""
