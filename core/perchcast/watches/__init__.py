"""Saved queries and subjects, and how they are matched against segments."""
