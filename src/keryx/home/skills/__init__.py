"""Skills on disk: finding, reading, checking, changing and installing them."""
