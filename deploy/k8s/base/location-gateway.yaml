apiVersion: apps/v1
kind: Deployment
metadata:
  name: location-gateway
  labels:
    app.kubernetes.io/component: location-gateway
spec:
  # A load balancer takes a while to send anything to a new pod.
  minReadySeconds: 30
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: location-gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/component: location-gateway
    spec:
      # The sleep, drain-ms, and 20 s to flush.
      terminationGracePeriodSeconds: 110
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: location-gateway
      containers:
        - name: location-gateway
          image: flagfall
          command: [flagfall-location-gateway]
          envFrom:
            - configMapRef: {name: every-service}
            - configMapRef: {name: redis}
            - configMapRef: {name: location-gateway}
          ports:
            - {name: grpc, containerPort: 7401}
            - {name: metrics, containerPort: 9401}
          # 50,000 streams take 1.7 GB, and their pings 0.3 of a core. One thread reads them all.
          resources:
            requests: {cpu: 500m, memory: 2560Mi}
            limits: {memory: 2560Mi}
          # Not /readyz: open streams are worth keeping while Redis, Kafka or the ride service is away.
          readinessProbe:
            grpc: {port: 7401}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # The port closes at SIGTERM, so the load balancer first gets time to hear that this pod is going.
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
---
# For flagfall-http, which forwards the pings of drivers who poll. Streams come by an overlay's load balancer.
apiVersion: v1
kind: Service
metadata:
  name: location-gateway
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/component: location-gateway
  ports:
    - {name: grpc, port: 7401, targetPort: grpc}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: location-gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: location-gateway}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
    # Streams fill a gateway's memory before their pings fill its core. This is about 32,000 of them.
    - type: Resource
      resource:
        name: memory
        target: {type: Utilization, averageUtilization: 50}
  behavior:
    # Each gateway that goes makes all of its drivers reconnect.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: location-gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: location-gateway
