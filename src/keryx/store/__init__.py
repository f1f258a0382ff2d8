"""state.db and its search index."""
