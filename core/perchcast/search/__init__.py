"""Questions asked of a state: passages, nodes and airtime."""
