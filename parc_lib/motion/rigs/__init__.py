"""The user's own skinned character: its bones' roles, and our motion on it."""
