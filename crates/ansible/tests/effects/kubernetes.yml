- kubernetes.core.helm: {name: web, chart_ref: a/web, wait: true}
  # => waits-for-workload web
- community.kubernetes.helm: release_name=web chart_ref=a/web atomic=yes
  # => waits-for-workload web
- helm: {name: web, chart_ref: a/web, wait: "{{ unknown != 'none' }}"}
  # => waits-for-workload web if unknown != 'none'
- kubernetes.core.helm: {name: web, chart_ref: a/web}
  # => nothing
- kubernetes.core.helm: {name: web, release_state: absent, wait: true}
  # => nothing
- kubernetes.core.helm: "{{ {'atomic': true} | combine(item) }}"
  loop: [{name: web}, {name: db, atomic: false}]
  # => waits-for-workload web
- kubernetes.core.helm: {name: web, wait: true}
  delegate_to: localhost
  # => waits-for-workload web

- kubernetes.core.k8s: {definition: {kind: Deployment, metadata: {name: web}}, wait: true}
  # => waits-for-workload web
- kubernetes.core.k8s:
    wait: true
    definition:
      - {kind: ConfigMap, metadata: {name: settings}}
      - {kind: DaemonSet, metadata: {name: agent}}
  # => waits-for-workload agent
- k8s: {src: web.yml, wait: true}
  # => waits-for-workload
- k8s: {definition: "{{ unknown }}", wait: true}
  # => waits-for-workload
- k8s: {definition: "kind: Namespace\nmetadata: {name: web}", wait: true}
  # => nothing
- k8s: {kind: Deployment, name: web, state: absent, wait: true}
  # => nothing
- k8s: {kind: Deployment, name: web, wait_condition: {type: Available}}
  # => nothing
- k8s: {kind: Job, name: migrate, wait: true}
  # => nothing
- k8s: {kind: Job, name: migrate, wait: true, wait_condition: {type: Complete}}
  # => waits-for-workload migrate
- kubernetes.core.k8s_info: {kind: Pod, wait: true}
  # => waits-for-workload
- kubernetes.core.k8s_info: {kind: Node, wait: true, wait_condition: {type: Ready}}
  # => nothing
- kubernetes.core.k8s_info: {kind: Deployment, name: web}
  # => nothing
- kubernetes.core.k8s_info: {kind: Deployment, name: web}
  register: found
  until: found.resources[0].status.readyReplicas == 2
  # => waits-for-workload web
- kubernetes.core.k8s_info: {kind: Deployment, name: web}
  register: found
  until: found.resources
  # => nothing
- kubernetes.core.k8s_scale: {kind: Deployment, name: web, replicas: 2}
  # => waits-for-workload web
- kubernetes.core.k8s_scale: {kind: Deployment, name: web, replicas: 0}
  # => nothing
- kubernetes.core.k8s_scale: {kind: Deployment, name: web, replicas: 2, wait: false}
  # => nothing

- command: "{{ unknown }}/helm upgrade --install -n apps -f values.yml web a/web --wait"
  # => waits-for-workload web
- command: helm install --generate-name a/web --atomic
  # => waits-for-workload
- command: helm install web a/web --wait=false
  # => nothing
- command: helm install web a/web --wait --dry-run
  # => nothing
- command: helm uninstall web --wait
  # => nothing
- command: "{{ unknown }}/kubectl --kubeconfig /etc/admin.conf -n apps rollout status deploy/web"
  # => waits-for-workload web
- command: kubectl {{ unknown }} rollout status daemonset agent
  # => waits-for-workload agent
- command: kubectl rollout status deploy/web --watch=false
  # => nothing
- command: kubectl rollout restart deploy/web
  # => nothing
- command: k3s kubectl wait --for condition=Ready pods -l app=web --timeout 60s
  # => waits-for-workload
- command: kubectl wait --for=condition=Available deployment.apps/web deployment.apps/db
  # => waits-for-workload web
  # => waits-for-workload db
- command: kubectl wait --for=delete pod/web
  # => nothing
- command: kubectl wait --for=condition=Ready nodes --all
  # => nothing
- command: kubectl wait --for=condition=Established -f definitions.yml
  # => nothing
- command: kubectl get pods
  # => nothing
- shell: kubectl get pods -n apps | grep Running
  retries: 10
  # => waits-for-workload
- command: kubectl get daemonset agent
  register: found
  until: found is succeeded
  # => probes
