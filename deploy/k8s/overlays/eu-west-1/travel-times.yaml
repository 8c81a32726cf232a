# Makes the travel times from city.osm.pbf on the volume `maps`, which must be the map that your OSRM serves.
# After changing the map, delete this Job if it is still there, and apply again. Nothing needs a restart.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: maps
spec:
  accessModes: [ReadWriteMany]
  storageClassName: efs # User 10001 must be able to write to it.
  resources:
    requests: {storage: 5Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: travel-times
  labels: &labels
    app.kubernetes.io/name: flagfall
    app.kubernetes.io/component: travel-times
spec:
  ttlSecondsAfterFinished: 600
  backoffLimit: 2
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
      initContainers:
        - name: extract
          image: flagfall-osrm
          command: [osrm-extract, --profile=/opt/osrm/profiles/taxi.lua, --output=/tmp/map, /maps/city.osm.pbf]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # Enough for 500,000 junctions.
          resources: &resources
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          volumeMounts: &mounts
            - {name: maps, mountPath: /maps}
            - {name: scratch, mountPath: /tmp}
      containers:
        - name: travel-times
          image: flagfall
          command: [flagfall, travel-times, --osrm=/tmp/map.osrm, --out=/maps/travel-times]
          securityContext: *confined
          resources: *resources
          volumeMounts: *mounts
      volumes:
        - {name: maps, persistentVolumeClaim: {claimName: maps}}
        - {name: scratch, emptyDir: {}}
