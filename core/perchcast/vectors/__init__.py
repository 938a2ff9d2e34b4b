"""From words to contextual vectors, grouped into segments."""
