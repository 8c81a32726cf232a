# Flagfall's own processes. An overlay adds a region's namespace, images and servers.
# See docs/fleet/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: flagfall

resources:
  - namespace.yaml
  - network.yaml
  - migrate.yaml
  - ride.yaml
  - location-gateway.yaml
  - matching.yaml
  - trail-writer.yaml
  - http.yaml

labels:
  - pairs:
      app.kubernetes.io/name: flagfall
    includeTemplates: true

patches:
  - path: every-pod.yaml
    target:
      kind: Deployment|Job

# A map's name gets a hash of its contents, so a changed setting restarts the pods that have it.
configMapGenerator:
  - name: every-service
    literals:
      - FLAGFALL_JWT_SECRET_FILE=/run/secrets/flagfall/jwt-secret
      # Only network.yaml's pods reach these. An overlay's load balancers have to end TLS.
      - FLAGFALL_TLS_ENDS_IN_FRONT=true
  - name: redis
    literals:
      - FLAGFALL_REDIS_ADDRESS=redis:6379
  - name: ride
    literals:
      - FLAGFALL_LISTEN=0.0.0.0:7400
      - FLAGFALL_METRICS_LISTEN=0.0.0.0:9400
      - FLAGFALL_POSTGRES_URL_FILE=/run/secrets/flagfall/postgres-url
      - FLAGFALL_TRAIL_WRITER=dns:///trail-writer:7403
      - FLAGFALL_DRAIN_MS=10000
  - name: location-gateway
    literals:
      - FLAGFALL_LISTEN=0.0.0.0:7401
      - FLAGFALL_METRICS_LISTEN=0.0.0.0:9401
      - FLAGFALL_RIDE_ADDRESS=dns:///ride:7400
      # At 33 KB each, these fit in the pod's memory. If TLS ends here, allow 70 KB.
      - FLAGFALL_MAX_STREAMS=50000
      # A full gateway then sends away fewer than 1,000 drivers a second.
      - FLAGFALL_DRAIN_MS=60000
  - name: matching
    literals:
      - FLAGFALL_LISTEN=0.0.0.0:7402
      - FLAGFALL_METRICS_LISTEN=0.0.0.0:9402
      - FLAGFALL_RIDE_ADDRESS=dns:///ride:7400
  - name: trail-writer
    literals:
      - FLAGFALL_LISTEN=0.0.0.0:7403
      - FLAGFALL_METRICS_LISTEN=0.0.0.0:9403
      # Replicas must share a store, and a bucket is the one that needs no volume.
      - FLAGFALL_TRAIL_DIR=s3://flagfall/trails
      - FLAGFALL_TRAIL_S3_ACCESS_KEY=flagfall
      - FLAGFALL_TRAIL_S3_SECRET_KEY_FILE=/run/secrets/flagfall/s3-secret-key
  - name: http
    literals:
      - FLAGFALL_LISTEN=0.0.0.0:8080
      - FLAGFALL_METRICS_LISTEN=0.0.0.0:9901
      - FLAGFALL_TLS_ENDS_IN_FRONT=true
      # Each with a ride being watched, these fit in the pod's memory.
      - FLAGFALL_MAX_CONNECTIONS=8000
