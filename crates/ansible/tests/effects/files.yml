- template: src=nginx.conf.j2 dest=/etc/nginx//nginx.conf
  # => writes /etc/nginx/nginx.conf
- template: {src: sites/a.conf.j2, dest: "{{ unknown }}/conf.d/"}
  # => writes {{ unknown }}/conf.d/a.conf.j2
- copy: {src: sites/, dest: /etc/nginx/conf.d/}
  # => writes /etc/nginx/conf.d
- copy: {content: "", dest: "{{ '/etc/a' if unknown else '/etc/b' }}"}
  # => writes /etc/a if unknown
  # => writes /etc/b if not unknown
- get_url: {url: "https://example.com/v1/app?from=a/b", dest: /usr/local/bin/}
  # => writes /usr/local/bin/app
- uri: {url: "{{ unknown }}", dest: /etc/app.json}
  # => writes /etc/app.json
- unarchive: {src: app.tgz, dest: /opt/app/}
  # => writes /opt/app
- assemble: {src: /etc/app.d, dest: /etc/app.conf}
  # => writes /etc/app.conf
- lineinfile: {destfile: /etc/ssh/sshd_config, line: UseDNS no}
  # => writes /etc/ssh/sshd_config
- blockinfile: {name: /etc/hosts, state: absent}
  # => writes /etc/hosts
- replace: {dest: /etc/hosts, regexp: a}
  # => writes /etc/hosts
- community.general.ini_file: {path: /etc/php.ini, option: a, value: b}
  # => writes /etc/php.ini
- htpasswd: {path: /etc/nginx/users, name: ada}
  # => writes /etc/nginx/users
- xml: {file: /etc/app.xml, xpath: /a, value: b}
  # => writes /etc/app.xml
- xml: {path: /etc/app.xml, xpath: /a, count: true}
  # => nothing
- ansible.posix.patch: {src: a.patch, originalfile: /etc/app.conf}
  # => writes /etc/app.conf
- ansible.posix.synchronize: {src: app/, dest: /srv/app}
  # => writes /srv/app
- ansible.posix.synchronize: {src: /srv/app, dest: backup, mode: pull}
  # => nothing
- ansible.windows.win_copy: {src: files/app.ini, dest: 'C:\App\'}
  # => writes C:\App\app.ini
- file: {src: ../available/a, dest: /etc/nginx/enabled/a, state: link}
  # => writes /etc/nginx/enabled/a
- file: {path: /etc/nginx, state: directory}
  # => nothing
- file: {path: /etc/nginx/nginx.conf, state: touch, mode: "0644"}
  # => nothing
- ansible.posix.sysctl: {name: vm.swappiness, value: "1"}
  # => nothing
- copy: {content: "", dest: "/etc/{{ unknown | regex_replace('a{2}', 'b') }}.conf"}
  # => writes /etc/{{ … }}.conf
- copy: {src: units/app.service, dest: /etc/systemd/system}
  # => writes /etc/systemd/system/app.service
- copy: {src: a.conf, dest: /etc/nginx/conf.d}
  # => writes /etc/nginx/conf.d/a.conf
- copy: {src: a.conf, dest: /etc/a.conf}
  connection: local
  # => nothing
