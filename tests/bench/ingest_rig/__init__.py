"""The parts of the ingest benchmark that are in Python. Its programs are in ../ingest."""
