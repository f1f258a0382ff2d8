"""The one place that wires an agent together."""
