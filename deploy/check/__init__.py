"""Checks the manifests, the compose file, the Dockerfile and the monitoring without a cluster or an engine.

Each check takes the root of a tree, and yields its problems as sentences. tests/deploy runs them on this
repository, and on copies with one mistake each.
"""
