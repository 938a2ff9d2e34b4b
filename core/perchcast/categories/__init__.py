"""The desk's own categories: named by the user, and learned from the stream."""
