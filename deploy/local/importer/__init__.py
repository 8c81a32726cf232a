"""Turns an OpenStreetMap file into the addresses and tiles that the ride service serves from PostgreSQL."""
