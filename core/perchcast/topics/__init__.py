"""Clusterings of segments, and the ids and labels that outlive them."""
