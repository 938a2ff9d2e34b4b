"""Deliver alerts, mentions and briefings to people, through Apprise."""
