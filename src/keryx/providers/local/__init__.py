"""The embedded model: llama.cpp's server as a child process. Needs the `local` extra."""
