"""Streaming topic discovery for broadcast transcripts."""
