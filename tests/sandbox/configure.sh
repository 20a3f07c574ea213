# shellcheck shell=bash disable=SC2154 # sourced by init, after lib.sh
# Writes the daemons' credentials and configuration into the current directory.

new_key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365)
openssl req -x509 "${new_key[@]}" -subj /CN=sandbox-ca -keyout ca.key -out ca.crt
openssl req -x509 "${new_key[@]}" -subj /CN=kubernetes -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key \
  -addext basicConstraints=CA:FALSE \
  -addext "subjectAltName=IP:$node_ip,IP:${service_network%.*}.1,DNS:kubernetes.default.svc"
openssl genrsa -out accounts.key 2048
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv

cat >kubeconfig <<EOF
apiVersion: v1
kind: Config
current-context: sandbox
clusters: [{name: sandbox, cluster: {server: "https://$node_ip:6443", certificate-authority: "$state/ca.crt"}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: sandbox, context: {cluster: sandbox, user: admin}}]
EOF
chmod 600 kubeconfig tokens.csv

cat >containerd.toml <<EOF
version = 2
root = "$state/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
disable_hugetlb_controller = true
cni = { bin_dir = "$tools/sandbox/lib/cni", conf_dir = "$state/cni" }
EOF

mkdir -p cni
cat >cni/sandbox.conflist <<EOF
{"cniVersion": "1.0.0", "name": "sandbox", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": "$pod_network", "routes": [{"dst": "0.0.0.0/0"}]}
}]}
EOF

cat >kubelet.yaml <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {anonymous: {enabled: false}, webhook: {enabled: false}, x509: {clientCAFile: "$state/ca.crt"}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 50Mi}
volumePluginDir: /var/lib/kubelet/volume-plugins
resolvConf: ""
clusterDNS: ["$node_ip"]
clusterDomain: cluster.local
maxPods: 250
EOF

cat >kube-proxy.yaml <<EOF
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
featureGates: {KubeletInUserNamespace: true}
clientConnection: {kubeconfig: "$state/kubeconfig"}
mode: nftables
# The bridge does not pass replies between pods through netfilter unless they come back to the node.
nftables: {masqueradeAll: true}
conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
EOF

cat >Corefile <<EOF
cluster.local {
  bind $node_ip
  kubernetes cluster.local {
    kubeconfig "$state/kubeconfig" sandbox
  }
}
EOF
