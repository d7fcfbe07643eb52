- wait_for: port=80
  # => probes
- wait_for: {path: /run/app.sock}
  # => probes
- wait_for: {host: "{{ ansible_host }}", port: 80}
  # => probes
- wait_for: {host: "{{ ansible_default_ipv4.address }}", port: 80}
  # => probes
- wait_for: {host: db1, port: 5432}
  # => nothing
- wait_for: timeout=10
  # => nothing
- wait_for: {port: 80, state: drained}
  # => nothing
- wait_for: {path: /run/app.pid, state: absent}
  # => nothing
- local_action: wait_for host={{ inventory_hostname }} port=80
  # => probes
- wait_for: port=5432
  delegate_to: db1
  # => nothing

- uri: {url: "http://admin:a@127.0.0.1:8080/users", method: POST}
  # => probes
- uri: {url: "https://[::1]/health"}
  # => probes
- uri: {url: "https://{{ inventory_hostname }}.example.com/"}
  # => probes
- uri: {url: "{{ unknown }}/health"}
  # => probes
- uri: {url: "http://app/health", unix_socket: /run/app.sock}
  # => probes
- uri: {url: "https://example.com/{{ unknown }}"}
  # => nothing
- uri: {url: "https://{{ unknown }}.example.com/"}
  # => nothing
- uri: {url: "http://web10/"}
  # => nothing

- command: "{{ unknown }}/{{ unknown }} check"
  register: answer
  until: answer is succeeded
  changed_when: false
  # => probes
- command: app check
  retries: 5
  # => nothing
- command: app check
  changed_when: false
  # => nothing
- command: systemctl is-active nginx.service
  retries: 5
  # => probes nginx
- command: systemctl --user is-active syncthing
  retries: 5
  changed_when: false
  # => nothing
- command: etcdctl --cacert /etc/ca.pem member list
  retries: 5
  # => probes
- shell: curl -fs -H 'Accept:json' localhost:8080/health | grep -q ok
  retries: 5
  # => probes
- command: curl -fs https://example.com/
  retries: 5
  changed_when: false
  # => nothing
- command: curl -o /tmp/app {{ unknown }}
  retries: 5
  # => writes /tmp/app
- command: wget -qO- http://localhost/
  retries: 5
  # => probes
- command: nc -z -w 1 db1 5432
  retries: 5
  # => nothing
- command: pg_isready -h /run/postgresql
  retries: 5
  # => probes
- command: docker pull nginx
  retries: 5
  changed_when: false
  # => nothing
- command: gpg --recv-keys 1234
  retries: 5
  changed_when: false
  # => nothing
- shell: docker ps -q | xargs docker kill
  retries: 5
  # => nothing
- command: apt-get update
  retries: 5
  changed_when: false
  # => refreshes-cache
- systemd: name=nginx
  register: unit
  until: unit.status.ActiveState == 'active'
  # => probes nginx
- service_facts:
  until: ansible_facts.services['nginx.service'].state == 'running'
  # => probes
- service_facts:
  # => nothing

# Last, because a probe that follows a start is taken to be about that unit.
- systemd: name=nginx state=started
  retries: 5
  # => starts nginx
