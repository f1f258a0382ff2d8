"""Advice on a soul and its home, and tests of a model against a soul."""
