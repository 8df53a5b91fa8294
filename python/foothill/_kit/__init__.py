"""The Python side of the custom-operator kit."""
