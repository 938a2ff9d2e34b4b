"""Subjects that are new, or that surge."""
