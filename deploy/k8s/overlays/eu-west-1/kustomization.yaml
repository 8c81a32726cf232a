# One region, as an example on AWS. Copy this folder, and put in your own names and addresses.
# servers/ is applied by itself, and has the PostgreSQL, Kafka and Redis that this points at.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: flagfall-eu-west-1

resources:
  - ../../base
  - import-map.yaml
  - load-balancers.yaml
  - network.yaml
  - travel-times.yaml

images:
  - {name: flagfall, newName: registry.example.com/flagfall, newTag: 0.1.0}
  - {name: flagfall-http, newName: registry.example.com/flagfall-http, newTag: 0.1.0}
  - {name: flagfall-importer, newName: registry.example.com/flagfall-importer, newTag: 0.1.0}
  - {name: flagfall-osrm, newName: registry.example.com/flagfall-osrm, newTag: 0.1.0}

configMapGenerator:
  - name: every-service
    behavior: merge
    literals:
      - FLAGFALL_JWT_AUDIENCE=flagfall-eu-west-1
      - FLAGFALL_KAFKA_BROKERS=kafka-kafka-bootstrap.flagfall-eu-west-1-servers.svc:9096
      - FLAGFALL_KAFKA_REPLICAS=3
      - FLAGFALL_KAFKA_TLS=true
      - FLAGFALL_KAFKA_CA_FILE=/run/secrets/flagfall/kafka-ca.crt
      - FLAGFALL_KAFKA_SASL=SCRAM-SHA-512
      - FLAGFALL_KAFKA_USER=flagfall
      - FLAGFALL_KAFKA_PASSWORD_FILE=/run/secrets/flagfall/kafka-password
  - name: redis
    behavior: merge
    literals:
      - FLAGFALL_REDIS_CLUSTER_NODES=redis-leader.flagfall-eu-west-1-servers:6379,redis-follower.flagfall-eu-west-1-servers:6379
      - FLAGFALL_REDIS_PASSWORD_FILE=/run/secrets/flagfall/redis-password
  - name: ride
    behavior: merge
    literals:
      - FLAGFALL_OSRM_URL=http://osrm.example.internal:5000
      - FLAGFALL_TRAVEL_TIMES_FILE=/maps/travel-times
      - FLAGFALL_PUBLIC_URL=https://taxi.example.com
      - FLAGFALL_TARIFF_FILE=/etc/flagfall/tariff.json
  - name: ride-files
    files: [tariff.json]
  - name: location-gateway
    behavior: merge
    literals:
      - FLAGFALL_TRAVEL_TIMES_FILE=/maps/travel-times
  - name: matching
    behavior: merge
    literals:
      - FLAGFALL_OSRM_URL=http://osrm.example.internal:5000
      - FLAGFALL_TRAVEL_TIMES_FILE=/maps/travel-times
  - name: trail-writer
    behavior: merge
    literals:
      - FLAGFALL_TRAIL_DIR=s3://example-fleet/trails
      - FLAGFALL_TRAIL_S3_REGION=eu-west-1
      - FLAGFALL_TRAIL_S3_ACCESS_KEY=example

# Each key of a Secret that is added here becomes a file in /run/secrets/flagfall.
patches:
  - target: {kind: Deployment, name: ride|location-gateway|matching|trail-writer}
    patch: |-
      - {op: add, path: /spec/template/spec/volumes/0/projected/sources/-, value: {secret: {name: kafka}}}
  - target: {kind: Deployment, name: ride|location-gateway|matching}
    patch: |-
      - {op: add, path: /spec/template/spec/volumes/0/projected/sources/-, value: {secret: {name: redis}}}
  # And each of ride-files becomes one in /etc/flagfall.
  - target: {kind: Deployment, name: ride}
    patch: |-
      - {op: add, path: /spec/template/spec/volumes/-, value: {name: files, configMap: {name: ride-files}}}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: files, mountPath: /etc/flagfall, readOnly: true}
  # Each of these pods holds the travel times in memory, and twice over while it changes them. A gateway holds
  # only their roads.
  - target: {kind: Deployment, name: ride|location-gateway|matching}
    patch: |-
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: maps, persistentVolumeClaim: {claimName: maps, readOnly: true}}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: maps, mountPath: /maps, readOnly: true}
