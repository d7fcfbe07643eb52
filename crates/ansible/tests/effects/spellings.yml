- ansible.builtin.service: {name: nginx, state: started}
  # => starts nginx
- ansible.legacy.systemd: name=nginx state=started
  # => starts nginx
- acme.cloud.service: {name: nginx, state: started}
  # => nothing
- acme.cloud.helm: {name: web, wait: true}
  # => nothing
- action: service name=nginx state=stopped
  # => stops nginx
- action: {module: service, name: nginx, state: stopped}
  # => stops nginx
- action: "{{ ansible_pkg_mgr }} name=nginx"
  # => installs nginx
- service: name=nginx
  args: {state: reloaded}
  # => reloads nginx
- service: state=restarted
  args: "{{ {'name': 'nginx', 'state': 'stopped'} }}"
  # => restarts nginx
- systemd: "{{ unknown | combine({'unit': 'nginx', 'state': 'restarted'}) }}"
  # => restarts nginx
- systemd: "{{ unknown | combine({'state': 'restarted'}) }}"
  # => restarts {{ unknown.name }}
- systemd: "{{ {'name': 'a', 'state': 'started'} if unknown else {'unit': 'b', 'masked': true} }}"
  # => masks b if not unknown
  # => starts a if unknown
- systemd: {name: nginx, state: "{{ omit }}", masked: "{{ false if unknown else omit }}"}
  # => unmasks nginx if unknown
- service: {name: nginx, state: restarted}
  when: unknown
  # => restarts nginx if unknown

- service: {name: nginx, state: restarted}
  delegate_to: db1
  # => nothing
- service: {name: nginx, state: restarted}
  delegate_to: "{{ unknown }}"
  # => nothing
- service: {name: "{{ item }}-agent", state: restarted}
  delegate_to: "{{ item }}"
  loop: [db1, web1]
  # => restarts web1-agent
- local_action: copy src=a dest=/etc/a
  # => nothing
- block:
    - reboot:
  delegate_to: db1
  # => nothing

- module_defaults:
    ansible.builtin.systemd: {daemon_reload: true, state: started}
    acme.cloud.systemd: {masked: true}
  block:
    - systemd: {name: a, state: restarted}
    - systemd: {name: b}
      module_defaults: {systemd: {state: stopped}}
  # => daemon-reload
  # => restarts a
  # => stops b
