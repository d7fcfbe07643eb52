app: shop
env: prod
port: 8080
port_text: "8080"
ratio: 0.75
tls: true
debug_mode: false
yes_text: "yes"
no_text: "False"
nothing:
empty: ""
no_items: []
no_keys: {}
mode: 0644
version: 1.28.3
kube_version: v1.29.0
float_version: 8.10
released: 2024-01-31
released_text: "2024-01-31"
stamp: 2024-01-31T10:20:30Z
path: /etc/nginx/sites-available/shop.conf
url: https://user@example.org:8443/a/b.tar.gz?x=1
csv: "a, b,c ,,d"
lines: "one\ntwo\n\nfour\n"
ports: [80, 443, 8080]
numbers: [3, 1, 2, 3, 10]
packages: [nginx, curl, Git, vim]
extra_packages: [vim, htop, git]
nested: [1, [2, [3, null]], [], "x"]
mixed: [0, 1, "", a, null, false, true, [], {}]
distribution: Ubuntu
os_family: Debian
release: jammy
os_version: "22.04"
major: "22"
arch: x86_64
memory_mb: 3933
arch_map: {x86_64: amd64, aarch64: arm64}
users:
  - {name: alice, uid: 1001, groups: [wheel, dev], state: present, shell: /bin/zsh, keys: [k1, k2]}
  - {name: Bob, uid: 1002, groups: [dev], state: absent}
  - {name: carol, uid: 999, groups: [], admin: true}
sites:
  shop: {port: 80, tls: true, aliases: [www, store]}
  blog: {port: 8080, tls: false, aliases: []}
base: {a: 1, b: {c: 2, d: [1, 2]}, e: [x]}
override: {b: {d: [2, 3], f: 4}, e: [y], g: null}
sysctl: {net.ipv4.ip_forward: 1, vm.swappiness: "10"}
by_number: {1: one, 2: two}
mounts:
  - {mount: /, size_available: 5368709120, fstype: ext4, options: "rw,relatime"}
  - {mount: /var, size_available: 1073741824, fstype: xfs, options: "rw,noexec"}
command_result: {rc: 0, changed: true, failed: false, stdout: "nginx version: nginx/1.24.0", stdout_lines: ["nginx version: nginx/1.24.0"], stderr: ""}
skipped_result: {changed: false, skipped: true}
loop_result:
  results:
    - {item: a, changed: false, stat: {exists: true}}
    - {item: b, changed: true, stat: {exists: false}}
    - {item: c, changed: false, skipped: true}
stat_result: {changed: false, stat: {exists: true, isdir: false, mode: "0644", size: 0}}
json_text: '{"items": [{"name": "a", "ready": true}, {"name": "b", "ready": false}], "count": 2}'
same_port: "{{ port }}"
same_port_again: "{{ same_port }}"
next_port: "{{ port + 1 }}"
same_nothing: "{{ nothing }}"
is_prod: "{{ env == 'prod' }}"
tls_word: "{{ tls | lower }}"
all_packages: "{{ packages + extra_packages }}"
package_set: "{{ packages | union(extra_packages) }}"
pairs: "{{ packages | zip(ports) | list }}"
pair: "{{ (1, 2) }}"
few: "{{ range(3) }}"
site_names: "{{ sites.keys() }}"
base_json: "{{ base | to_json }}"
base_json_again: "{{ base_json }}"
broken: "{{ missing }}"
half_broken: {good: 1, bad: "{{ missing }}"}
folded_flag: >
  {{ env == 'prod' }}
folded_off: >
  {{ env == 'test' }}
folded_list: >
  {{ packages + ['jq'] }}
folded_number: >
  {{ port }}
folded_sum: >
  {{ port + 1 }}
folded_text: >
  {{ app }}
literal_map: |
  {{ sites.shop }}
branch_flag: >-
  {% if tls %}true{% else %}false{% endif %}
branch_bool: >-
  {%- if tls -%}
  {{ true }}
  {%- else -%}
  {{ false }}
  {%- endif -%}
unsafe_text: !unsafe "{{ not rendered }}"
plugin: calico
container_manager: containerd
feature_gates: [RotateCerts=true, Sidecar=false]
checksums:
  amd64: {v1.29.0: "sha256:aa", v1.28.3: "sha256:bb", v1.9.1: "sha256:cc"}
  arm64: {v1.29.0: 0}
downloads:
  etcd: {enabled: "{{ tls }}", container: false, groups: [etcd], tag: "v{{ version }}"}
  dns: {enabled: "{{ plugin == 'flannel' }}", container: true, groups: [cluster], tag: latest}
download_defaults: {enabled: false, container: false, mode: None, owner: root}
subnet: 10.233.0.0/18
devices: [/dev/sdb, /dev/sdc, /dev/nvme0n1]
volumes:
  - {data: lv1, data_vg: vg1, db: /dev/sdd}
  - {data: /dev/sdb}
interfaces: [lo, eth0, br-int, docker0, eth0.10]
interface_eth0: {active: true, ipv4: {address: 10.0.0.11, netmask: 255.255.255.0}, mtu: 1500}
services:
  nginx.service: {name: nginx.service, state: running, status: enabled}
  ufw.service: {name: ufw.service, state: stopped, status: masked}
installed:
  openssl: [{name: openssl, version: 3.0.2-0ubuntu1.10, arch: amd64}]
kernel: 5.15.0-91-generic
php_version: 8.1
java_output: "openjdk version \"17.0.9\" 2023-10-17\nOpenJDK Runtime Environment"
table_output: "NAME    STATUS   AGE\nnode-1  Ready    4d\nnode-2  NotReady 9h"
slurped: {content: dG9rZW46IGFiYwo=, encoding: base64}
found: {matched: 2, files: [{path: /etc/a.conf, mtime: 20.5, size: 3}, {path: /etc/b.conf, mtime: 10.0, size: 0}]}
http_result: {status: 200, json: {tag_name: v2.4.1, assets: [{name: a-linux.tgz}, {name: a-darwin.tgz}]}}
rules:
  - {name: ssh, port: 22, sources: 10.0.0.0/8}
  - {name: web, port: [80, 443], sources: [], state: present}
  - {name: old, port: "8000:8100", state: absent}
options: {max_connections: 100, ssl: on, listen: "*", timeout: 1.5, paths: [a, b], unset: null}
domain: shop.example.org
size_text: 512M
worker_count: "{{ [memory_mb // 1024, 1] | max }}"
use_proxy: "{{ proxy_url is defined }}"
site_list: "{{ sites | dict2items }}"
enabled_text: '{{ "true" if tls else "false" }}'
dependent_packages: '{{ [] if debug_mode else ["a", ["b", "c"]] }}'
faulty: "{{ nothing | length }}"
