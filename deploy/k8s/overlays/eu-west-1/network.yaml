# Where this region's servers are, and which pods may reach each.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-postgres
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [import-map, migrate, ride]
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: flagfall-eu-west-1-servers
      ports:
        - {port: 5432}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-redis
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [location-gateway, matching, ride]
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: flagfall-eu-west-1-servers
      ports:
        - {port: 6379}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-kafka
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [location-gateway, matching, ride, trail-writer]
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: flagfall-eu-west-1-servers
      ports:
        - {port: 9096}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-osrm
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [matching, ride]
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 10.20.4.0/24}
      ports:
        - {port: 5000}
---
# S3, the identity provider, Stripe, FCM and webhooks. Private and link-local addresses stay closed.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-public-https
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [location-gateway, ride, trail-writer]
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports:
        - {port: 443}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: from-load-balancers
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [http, location-gateway]
  policyTypes: [Ingress]
  ingress:
    - from:
        # Their health checks, and then their clients, whose addresses they keep.
        - ipBlock: {cidr: 10.20.0.0/24}
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports:
        - {port: 8080}
        - {port: 7401}
