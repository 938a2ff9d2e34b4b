"""What Prometheus is shown, and the measurements behind it."""
