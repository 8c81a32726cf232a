"""Envoy's configuration, for the local stack and for deployments alike. docs/rest.md says what it serves."""
