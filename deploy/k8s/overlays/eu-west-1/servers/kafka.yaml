# By Strimzi. For the overlay's Secret `kafka`, take `password` from the Secret flagfall, and ca.crt from
# kafka-cluster-ca-cert.
apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata:
  name: kafka
spec:
  kafka:
    listeners:
      - name: flagfall
        port: 9096
        type: internal
        tls: true
        authentication: {type: scram-sha-512}
    rack: {topologyKey: topology.kubernetes.io/zone}
    config:
      auto.create.topics.enable: false
      offsets.topic.replication.factor: 3
      min.insync.replicas: 2
      # By default a broker waits 30 s for a frozen controller, and meanwhile may take no new producer.
      controller.socket.timeout.ms: 5000
  entityOperator:
    userOperator: {}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: nodes
  labels:
    strimzi.io/cluster: kafka
spec:
  replicas: 3
  roles: [controller, broker]
  storage: {type: persistent-claim, size: 200Gi}
  resources:
    requests: {cpu: "1", memory: 4Gi}
    limits: {memory: 4Gi}
  template:
    pod:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels:
              strimzi.io/pool-name: nodes
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: flagfall
  labels:
    strimzi.io/cluster: kafka
spec:
  authentication: {type: scram-sha-512}
