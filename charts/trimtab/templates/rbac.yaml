{{- $name := include "trimtab.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "trimtab.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "trimtab.labels" . | nindent 4 }}
rules:
  - apiGroups: [trimtab.dev]
    resources: [reconcilepolicies]
    verbs: [list, watch]
  - apiGroups: [trimtab.dev]
    resources: [reconcilepolicies/status]
    verbs: [patch]
  # For a policy's namespaceSelector.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- if .Values.controllers.valkey.enabled }}
  - apiGroups: [valkey.io]
    resources: [valkeyclusters]
    verbs: [list, watch]
  - apiGroups: [valkey.io]
    resources: [valkeynodes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [valkey.io]
    resources: [valkeyclusters/status, valkeynodes/status]
    verbs: [patch]
  # For blockOwnerDeletion, where owner references are subject to admission.
  - apiGroups: [valkey.io]
    resources: [valkeyclusters/finalizers, valkeynodes/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps, secrets, services]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  # To have mounts refreshed, and to replace a pod that a StatefulSet would wait for without end.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  # To explain a rollout that is stuck.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  {{- end }}
---
# The plugins' ConfigMaps.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "trimtab.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
{{- range $role := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  name: {{ $name }}
  {{- if eq $role "Role" }}
  namespace: {{ $.Release.Namespace }}
  {{- end }}
  labels: {{- include "trimtab.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $.Release.Namespace }}
{{- end }}
