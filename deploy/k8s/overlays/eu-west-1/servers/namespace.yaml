# Apart from Flagfall's, since these pods call Kubernetes and do not meet the restricted level.
apiVersion: v1
kind: Namespace
metadata:
  name: flagfall-eu-west-1-servers
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-servers
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: [flagfall-eu-west-1-servers, operators]
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: flagfall-eu-west-1
      ports:
        - {port: 5432}
        - {port: 6379}
        - {port: 9096}
