"""Rank passages by meaning, by phrase, or by their likeness to a transcript."""
