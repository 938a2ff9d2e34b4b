"""The embed stage: transcripts in, vectors out, at least once, on any number of workers."""
