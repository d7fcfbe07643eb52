- why: A workload never becomes ready without a pod network.
  step: {effect: waits-for-workload}
  needs:
    - role: &plugins
        - "*antrea*"
        - "*calico*"
        - "*canal*"
        - "*cilium*"
        - "*flannel*"
        - "*kube?ovn*"
        - "*kube?router*"
        - "*kindnet*"
        - "*macvlan*"
        - "*ovn?kubernetes*"
        - "*tigera*"
        - "*weave*"
    # As in aws-vpc-cni. Plain cni is the binaries that every plugin needs.
    - role: ["*-cni", "*_cni"]
    - {effect: waits-for-workload, unit: "*-cni"}
    # A task that only mentions a plugin, to check or fetch something, does not install it.
    - name: *plugins
      module: [command, shell, script, raw, helm, k8s, kube, kubectl]
    - {effect: [installs, waits-for-workload], unit: *plugins}
    - {effect: writes, path: *plugins, module: [copy, template]}
  scope: run
