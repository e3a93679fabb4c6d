"""The process that plans and generates, and the window's side of the conversation with it."""
