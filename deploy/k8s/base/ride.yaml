apiVersion: apps/v1
kind: Deployment
metadata:
  name: ride
  labels:
    app.kubernetes.io/component: ride
spec:
  # Callers find replicas by DNS, whose answers can be 30 s old. A rollout must not outrun them.
  minReadySeconds: 30
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: ride
  template:
    metadata:
      labels:
        app.kubernetes.io/component: ride
    spec:
      # The sleep, drain-ms, and 20 s to flush.
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: ride
      containers:
        - name: ride
          image: flagfall
          command: [flagfall-ride]
          envFrom:
            - configMapRef: {name: every-service}
            - configMapRef: {name: redis}
            - configMapRef: {name: ride}
          ports:
            - {name: grpc, containerPort: 7400}
            - {name: metrics, containerPort: 9400}
          # At 1.3 ms a ride, half a core serves about 380 requests a second.
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 512Mi}
          # Fails only without PostgreSQL. /readyz would take every replica away when Redis or Kafka is.
          readinessProbe:
            grpc: {port: 7400}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # The port closes at SIGTERM, so callers first get time to hear that this pod is going.
            preStop:
              sleep: {seconds: 30}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/flagfall, readOnly: true}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: jwt}
              - secret: {name: postgres}
---
# Headless, so that callers see each replica and spread their calls. A cluster IP would spread connections.
apiVersion: v1
kind: Service
metadata:
  name: ride
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: ride
  ports:
    - {name: grpc, port: 7400, targetPort: grpc}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ride
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ride}
  minReplicas: 2
  # Each can hold 40 connections to PostgreSQL, and a rollout adds a replica or two.
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ride
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: ride
