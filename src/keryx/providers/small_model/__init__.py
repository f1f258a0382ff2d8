"""Chat Completions for a small model: each reply is one JSON object, held to a schema, that names a tool.

Talking is one of the tools. Left free, a small model describes a call in place of making it.
A call also names the tool that is to follow it. The model sees that a request has two parts when it has
just read it, but no longer once a result has come between.
"""
