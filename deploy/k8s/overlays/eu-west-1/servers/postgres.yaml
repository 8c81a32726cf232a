# Patroni, by Zalando's operator. Set its enable_pod_antiaffinity, or the three can share a node.
#
# The Service `postgres` follows the primary. For the overlay's Secret `postgres`, take the password from
# flagfall.postgres.credentials.postgresql.acid.zalan.do:
#   postgresql://flagfall:PASSWORD@postgres.flagfall-eu-west-1-servers/flagfall?sslmode=require
apiVersion: acid.zalan.do/v1
kind: postgresql
metadata:
  name: postgres
spec:
  teamId: flagfall
  # Every commit waits for a standby, so it takes a third for writes to go on after a failover.
  numberOfInstances: 3
  patroni:
    synchronous_mode: true
    synchronous_mode_strict: true
    # Dispatch pauses for the ttl and a few seconds more. Patroni allows no less.
    ttl: 20
    loop_wait: 1
    retry_timeout: 5
    # Or an outage of Kubernetes's API would demote a healthy primary.
    failsafe_mode: true
  postgresql:
    version: "18"
    parameters:
      max_connections: "400"
  users:
    flagfall: []
  databases:
    flagfall: flagfall
  volume:
    size: 200Gi
  resources:
    requests: {cpu: "2", memory: 8Gi}
    limits: {cpu: "4", memory: 8Gi}
