"""Supply, demand and travel-time corrections, from Flagfall's Kafka topics. See docs/fleet/trails.md."""
