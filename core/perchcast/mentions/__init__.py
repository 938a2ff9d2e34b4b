"""Every place where a query matches: in the archive, and for watches as transcripts arrive."""
