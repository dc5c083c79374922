"""The space in which items are compared, and the steps that make it."""
