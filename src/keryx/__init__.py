"""Keryx: a personal agent whose identity you can read, test and enforce.

The command line is the public interface. Every submodule is internal and may change.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
