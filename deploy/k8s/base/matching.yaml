apiVersion: apps/v1
kind: Deployment
metadata:
  name: matching
  labels:
    app.kubernetes.io/component: matching
spec:
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: matching
  template:
    metadata:
      labels:
        app.kubernetes.io/component: matching
    spec:
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: matching
      containers:
        - name: matching
          image: flagfall
          command: [flagfall-matching]
          envFrom:
            - configMapRef: {name: every-service}
            - configMapRef: {name: redis}
            - configMapRef: {name: matching}
          ports:
            - {name: grpc, containerPort: 7402}
            - {name: metrics, containerPort: 9402}
          # A ride costs 0.5 ms, and 32,000 waiting rides take 56 MB.
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 512Mi}
          # Nothing calls a matcher, so this only stops a rollout whose pods cannot reach their servers.
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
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
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: matching
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: matching}
  minReplicas: 2
  # More than kafka-partitions would stand idle.
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    # Each change moves areas between matchers, which read their waiting rides again.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: matching
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: matching
