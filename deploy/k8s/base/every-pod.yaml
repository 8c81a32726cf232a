# What the restricted pod security level asks, and a little more. Each pod has one container.
- op: add
  path: /spec/template/spec/securityContext
  value:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile:
      type: RuntimeDefault
- op: add
  path: /spec/template/spec/containers/0/securityContext
  value:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
# Nothing here calls Kubernetes.
- op: add
  path: /spec/template/spec/automountServiceAccountToken
  value: false
# Or a Service whose name begins with flagfall- would add FLAGFALL_ variables.
- op: add
  path: /spec/template/spec/enableServiceLinks
  value: false
