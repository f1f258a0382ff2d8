"""An index of every agent tool's files, and skill conversion."""
