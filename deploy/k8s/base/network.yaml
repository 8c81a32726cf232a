# Nothing may connect, in or out, unless a policy allows it. A call between pods needs one at each end.
# An overlay opens the ways to its servers, and from its load balancers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-by-default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-dns
spec:
  podSelector: {}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
      ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: from-prometheus
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - {port: metrics}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-ride
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: ride
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/component
                operator: In
                values: [http, location-gateway, matching]
      ports:
        - {port: 7400}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-ride
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [http, location-gateway, matching]
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/component: ride
      ports:
        - {port: 7400}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-location-gateway
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: location-gateway
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/component: http
      ports:
        - {port: 7401}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-location-gateway
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: http
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/component: location-gateway
      ports:
        - {port: 7401}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: into-trail-writer
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: trail-writer
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/component: ride
      ports:
        - {port: 7403}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-trail-writer
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: ride
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/component: trail-writer
      ports:
        - {port: 7403}
