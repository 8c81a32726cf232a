# Brings the schema up to date, so that an upgrade can stop before any replica is replaced.
# A Job cannot be changed, so delete it before applying another image. It also removes itself once it has ended.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  labels:
    app.kubernetes.io/component: migrate
spec:
  ttlSecondsAfterFinished: 600
  backoffLimit: 4
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels:
        app.kubernetes.io/component: migrate
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: flagfall
          command: [flagfall-ride, --migrate-only]
          # No ConfigMap, whose name changes with any setting, and would change this Job too.
          env:
            - {name: FLAGFALL_JWT_SECRET_FILE, value: /run/secrets/flagfall/jwt-secret}
            - {name: FLAGFALL_POSTGRES_URL_FILE, value: /run/secrets/flagfall/postgres-url}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 128Mi}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/flagfall, readOnly: true}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: jwt}
              - secret: {name: postgres}
