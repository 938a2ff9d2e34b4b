"""From a message to its content words."""
