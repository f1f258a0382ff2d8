"""What a tool call may do: limits, approvals and the sandbox."""
