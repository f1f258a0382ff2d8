"""The loop and compaction. No user interface."""
