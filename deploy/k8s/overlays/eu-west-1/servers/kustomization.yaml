# This region's PostgreSQL, Kafka and Redis, as `make chaos FAILOVER=1` has them. Apply it before the overlay.
# It needs Zalando's postgres-operator, Strimzi and Opstree's redis-operator, in the namespace `operators`.
# If you rent the servers, delete this folder, and give their addresses in the overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: flagfall-eu-west-1-servers

resources:
  - namespace.yaml
  - postgres.yaml
  - kafka.yaml
  - redis.yaml
