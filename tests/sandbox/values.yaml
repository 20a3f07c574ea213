# The chart's values in the sandbox. The image's tag is set per build.
image:
  repository: localhost/trimtab
  pullPolicy: Never
resources:
  requests: {cpu: 10m}
