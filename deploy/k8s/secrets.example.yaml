# The Secrets that the manifests refer to, with no values. No kustomization includes this file.
# Make the real ones with your own tool, and list any that you add here, for `make check-deploy`.
apiVersion: v1
kind: Secret
metadata:
  name: jwt
stringData:
  jwt-secret: ""
---
apiVersion: v1
kind: Secret
metadata:
  name: postgres
stringData:
  postgres-url: ""
---
apiVersion: v1
kind: Secret
metadata:
  name: s3
stringData:
  s3-secret-key: ""
---
apiVersion: v1
kind: Secret
metadata:
  name: kafka
stringData:
  kafka-password: ""
  kafka-ca.crt: ""
---
apiVersion: v1
kind: Secret
metadata:
  name: redis
stringData:
  redis-password: ""
