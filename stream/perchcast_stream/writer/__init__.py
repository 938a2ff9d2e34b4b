"""The tree stage: vectors in, results out, exactly once, on one writer."""
