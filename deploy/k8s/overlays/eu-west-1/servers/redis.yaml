# By Opstree's operator: three primaries, with a replica each. Make the overlay's Secret `redis` here too.
# It has no TLS, since nodes announce their pods' addresses, which no certificate names.
apiVersion: redis.redis.opstreelabs.in/v1beta2
kind: RedisCluster
metadata:
  name: redis
  annotations:
    # It needs the operator's webhook.
    redisclusters.redis.redis.opstreelabs.in/role-anti-affinity: "true"
spec:
  clusterSize: 3
  clusterVersion: v8
  kubernetesConfig:
    # Their image of any Redis 8.
    image: quay.io/opstree/redis:latest
    redisSecret: {name: redis, key: redis-password}
    resources:
      requests: {cpu: "1", memory: 2Gi}
      limits: {memory: 2Gi}
  podSecurityContext: {runAsUser: 1000, fsGroup: 1000}
  redisLeader:
    redisConfig: {additionalRedisConfig: redis}
  redisFollower:
    redisConfig: {additionalRedisConfig: redis}
  # All that Flagfall keeps in Redis can be lost. A node keeps only its place in the cluster.
  persistenceEnabled: false
  storage:
    nodeConfVolume: true
    nodeConfVolumeClaimTemplate:
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: redis
data:
  redis-additional.conf: |
    save ""
    cluster-node-timeout 5000
    cluster-require-full-coverage no
    cluster-replica-validity-factor 0
