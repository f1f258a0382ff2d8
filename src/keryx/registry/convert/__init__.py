"""Skills between the nested layout of Hermes and the flat Agent Skills layout."""
