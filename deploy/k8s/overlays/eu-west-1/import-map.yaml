# Puts the addresses and tiles of city.osm.pbf, on the volume `maps`, into PostgreSQL. As with travel-times,
# delete this Job after changing the map if it is still there, and apply again.
apiVersion: batch/v1
kind: Job
metadata:
  name: import-map
  labels: &labels
    app.kubernetes.io/name: flagfall
    app.kubernetes.io/component: import-map
spec:
  ttlSecondsAfterFinished: 600
  backoffLimit: 6 # It fails until the migration is done.
  activeDeadlineSeconds: 7200
  template:
    metadata:
      labels: *labels
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: import-map
          image: flagfall-importer
          command: [flagfall, import-map, --map=/maps/city.osm.pbf]
          env:
            - {name: FLAGFALL_POSTGRES_URL_FILE, value: /run/secrets/flagfall/postgres-url}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # It holds every named street and address of the map. Raise this for a large one.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets/flagfall, readOnly: true}
            - {name: maps, mountPath: /maps, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: postgres}
        - {name: maps, persistentVolumeClaim: {claimName: maps, readOnly: true}}
        - {name: scratch, emptyDir: {}}
