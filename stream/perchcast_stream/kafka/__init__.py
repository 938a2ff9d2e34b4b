"""What every Kafka client of Perchcast shares."""
