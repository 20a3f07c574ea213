image:
  # `make image` builds it. Push it to your registry and name it here.
  repository: localhost/trimtab
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

controllers:
  # ValkeyCluster and ValkeyNode. When off, the operator gets no permissions for them either.
  valkey:
    enabled: true

# A level, or a filter such as "info,plugin=debug".
log: info

# Serves /healthz, /readyz and /metrics.
port: 8080

resources:
  requests: {cpu: 50m, memory: 64Mi}
  # Leaves room for a few plugins that use all of their own limit at once.
  limits: {memory: 1536Mi}

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
