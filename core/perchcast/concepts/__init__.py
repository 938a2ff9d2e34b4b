"""Bag of Concepts: a short, dense description of each segment."""
