"""Questions about a state: search, mentions, stories, airtime, the briefing and exports."""
