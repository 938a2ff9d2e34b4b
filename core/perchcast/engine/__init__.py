"""The steps put together: arrival, corrections, retention, edits, reassigning and upgrades."""
