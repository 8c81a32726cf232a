apiVersion: apps/v1
kind: Deployment
metadata:
  name: trail-writer
  labels:
    app.kubernetes.io/component: trail-writer
spec:
  # One is enough for a large fleet, so there is no autoscaler. The second takes over, and answers GetTrail.
  replicas: 2
  # The ride service finds replicas by DNS, whose answers can be 30 s old.
  minReadySeconds: 30
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: trail-writer
  template:
    metadata:
      labels:
        app.kubernetes.io/component: trail-writer
    spec:
      # Time to store every point that it holds.
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: trail-writer
      containers:
        - name: trail-writer
          image: flagfall
          command: [flagfall-trail-writer]
          envFrom:
            - configMapRef: {name: every-service}
            - configMapRef: {name: trail-writer}
          ports:
            - {name: grpc, containerPort: 7403}
            - {name: metrics, containerPort: 9403}
          # A million drivers take 0.4 of a core, and 290 MB.
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
          # Not /readyz: stored trails can be read while Kafka is away.
          readinessProbe:
            grpc: {port: 7403}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/flagfall, readOnly: true}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: jwt}
              - secret: {name: s3}
---
apiVersion: v1
kind: Service
metadata:
  name: trail-writer
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: trail-writer
  ports:
    - {name: grpc, port: 7403, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trail-writer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: trail-writer
