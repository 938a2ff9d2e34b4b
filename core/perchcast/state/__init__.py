"""What is kept on disk. No other package speaks SQL."""
