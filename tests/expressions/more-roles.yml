# More expressions of the kinds that public roles use: clusters, storage, packages and firewalls.

- when: plugin in ['calico', 'canal'] and container_manager != 'docker'
#= 2.11-2.22 true
- when: not (debug_mode | default(false) | bool or tls is not defined)
#= 2.11-2.22 true
- when: checksums[arch_map[arch]][kube_version] is defined
#= 2.11-2.22 true
- when: kube_version in checksums.arm64.keys()
#= 2.11-2.22 true
- when: kube_version in checksums['amd64']
#= 2.11-2.22 true
- when: downloads.etcd.enabled and not downloads.etcd.container
#= 2.11-2.22 true
- when: downloads.dns.enabled
#= 2.11-2.22 false
- when: group_names | intersect(downloads.etcd.groups) | length
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: groups['etcd'] | length is odd
#= 2.11-2.22 false
- when: groups.etcd | length is not divisibleby 2
#= 2.11-2.22 false
- when: (groups['web'] | difference(groups['etcd'])) | first == 'web2'
#= 2.11-2.22 true
- when: inventory_hostname not in groups.web[1:]
#= 2.11-2.22 true
- when: inventory_hostname == (groups.web + groups.db) | unique | last
#= 2.11-2.22 false
- when: groups.spare
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: subnet.split('/')[1] | int < 24
#= 2.11-2.22 true
- when: 2 ** (24 - subnet.split('/') | last | int) >= groups.all | length
#= 2.11-2.22 true
- when: kernel.split('-')[0] is version('4.19', '>=')
#= 2.11-2.22 true
- when: kernel is version('5.15.0-100', '<')
#= 2.11-2.22 true
- when: installed.openssl[0].version is version('3.0.2', '>')
#= 2.11-2.22 true
- when: installed['openssl'][0].version is version('3.0.2-1', '<')
#= 2.11-2.22 true
- when: php_version is version('8.0', operator='ge')
#= 2.11-2.22 true
- when: php_version == '8.1'
#= 2.11-2.22 false
- when: php_version | string == '8.1'
#= 2.11-2.22 true
- when: php_version | float >= 7.4
#= 2.11-2.22 true
- when: "'nginx.service' in services and services['nginx.service'].state == 'running'"
#= 2.11-2.22 true
- when: services['firewalld.service'] is defined and services['firewalld.service'].state == 'running'
#= 2.11-2.22 false
- when: services.get('ufw.service', {}).get('status') == 'masked'
#= 2.11-2.22 true
- when: services.nginx.service is defined
#= 2.11-2.22 false
- when: worker_count > 2
#= 2.11-2.18 fails
#= 2.19-2.22 true
- when: worker_count | int > 2
#= 2.11-2.22 true
- when: worker_count == 3
#= 2.11-2.18 false
#= 2.19-2.22 true
- when: use_proxy
#= 2.11-2.22 false
- when: not use_proxy | bool
#= 2.11-2.22 true
- when: enabled_text
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: enabled_text == 'true'
#= 2.11-2.22 true
- when: enabled_text is true
#= 2.11-2.22 false
- when: http_result.status in [200, 204]
#= 2.11-2.22 true
- when: http_result.status is in range(200, 300)
#= 2.11-2.22 true
- when: http_result.json.errors | default([]) | length == 0
#= 2.11-2.22 true
- when: found.matched > 0 and found.files | map(attribute='size') | min == 0
#= 2.11-2.22 true
- when: found.files
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: volumes[0].db is defined != volumes[1].db is defined
#= 2.11-2.22 true
- when: volumes | selectattr('db', 'defined') | list | length > 0
#= 2.11-2.22 true
- when: devices | select('match', '/dev/nvme') | list
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: devices is superset(['/dev/sdb'])
#= 2.11-2.22 true
- when: rules[0].sources is string
#= 2.11-2.22 true
- when: rules[1].sources | d()
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: rules[0].state | d('present') not in ['absent', 'ignore']
#= 2.11-2.22 true
- when: rules[2].port is not number
#= 2.11-2.22 true
- when: options.ssl == 'on'
#= 2.11-2.22 false
- when: options.ssl | string | lower in ['on', 'true']
#= 2.11-2.22 true
- when: options.unset is defined and options.unset
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: options.unset == None
#= 2.11-2.22 true
- when: options.unset | default('', true) | length == 0
#= 2.11-2.22 true
- when: options.listen != ""
#= 2.11-2.22 true
- when: domain is search('\.org$')
#= 2.11-2.22 true
- when: domain is match("^[a-z0-9.-]+$")
#= 2.11-2.22 true
- when: domain.endswith('.org') and domain.count('.') > 1
#= 2.11-2.22 true
- when: domain is not match('*.org')
#= 2.11-2.22 fails
- when: java_output is regex('version "1[17]')
#= 2.11-2.22 true
- when: "'NotReady' in table_output.splitlines() | last"
#= 2.11-2.22 true
- when: table_output.split('\n') | length == 3
#= 2.11-2.22 true
- when: size_text[-1] in 'KMG' and size_text[:-1].isdigit()
#= 2.11-2.22 true
- when: release not in ('focal', 'bionic')
#= 2.11-2.22 true
- when: release in ('jammy')
#= 2.11-2.22 true
- when: release in 'jammy noble'
#= 2.11-2.22 true
- when: (distribution, major) == ('Ubuntu', '22')
#= 2.11-2.22 true
- when: "[distribution, major | int] in [['Ubuntu', 22], ['Debian', 12]]"
#= 2.11-2.22 true
- when: "{'a': 1} == {'a': 1.0}"
#= 2.11-2.22 true
- when: distribution ~ major is match('Ubuntu2')
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: tls == 'true' or tls == 1
#= 2.11-2.22 true
- when: not tls is defined
#= 2.11-2.22 false
- when: not missing is defined or missing == ''
#= 2.11-2.22 true
- when: missing is undefined or missing is none or missing | trim == ''
#= 2.11-2.22 true
- when: (missing | default({})).enabled | default(false)
#= 2.11-2.22 false
- when: missing[app] is defined
#= 2.11-2.22 false
- when: sites[missing] is defined
#= 2.11-2.22 fails
- when: sites[missing] | default(false)
#= 2.11-2.22 fails
- when: missing | default([]) | select | list | length > 0
#= 2.11-2.22 false
- when: missing is truthy
#= 2.11-2.22 fails
- when: missing | bool
#= 2.11-2.22 fails
- when: missing is version('1', '>')
#= 2.11-2.22 fails
- when: missing == missing
#= 2.11-2.22 fails
- when: "'a' in missing"
#= 2.11-2.22 fails
- when: hostvars.web2.weight > hostvars.web1.weight
#= 2.11-2.22 true
- when: hostvars['nowhere'] is defined
#= 2.11-2.22 false
- when: "'weight' in hostvars[inventory_hostname]"
#= 2.11-2.22 true
- when: "'app' in vars"
#= 2.11-2.22 true
- when: lookup('vars', 'tls')
#= 2.11-2.22 true
- when: query('varnames', '^kube_') | length > 0
#= 2.11-2.22 true
- when: ansible_check_mode or ansible_run_tags == ['all']
#= 2.11-2.18 true
#= 2.19-2.22 false
- when: "'all' in ansible_run_tags"
#= 2.11-2.22 true
- when: ansible_play_hosts_all | length == 1
#= 2.11-2.22 true
- when: ansible_version.full is version('2.15', '>=')
#= 2.11-2.14 false
#= 2.15-2.22 true
- when: omit is defined
#= 2.11-2.22 true
- when: app is lower and distribution is not upper
#= 2.11-2.22 true
- when: port is even and ratio is float and port is integer
#= 2.11-2.22 true
- when: true is number
#= 2.11-2.22 true
- when: "1 if tls else 0"
#= 2.11-2.15 fails
#= 2.16 true
#= 2.17 fails
#= 2.18 true
#= 2.19-2.22 fails
- "{{ checksums[arch_map[arch]].keys() | list | first }}"
#= 2.11-2.22 "v1.29.0"
- "{{ (checksums.amd64 | dict2items)[0].key }}"
#= 2.11-2.22 "v1.29.0"
- "{{ checksums.amd64 | list | sort | last }}"
#= 2.11-2.22 "v1.9.1"
- "{{ checksums.amd64.keys() | select('version', 'v1.28', '>=') | list }}"
#= 2.11-2.22 ["v1.29.0", "v1.28.3"]
- "{{ download_defaults | combine(downloads.etcd) }}"
#= 2.11-2.22 {"enabled": true, "container": false, "mode": "None", "owner": "root", "groups": ["etcd"], "tag": "v1.28.3"}
- "{{ downloads | dict2items | selectattr('value.enabled') | map(attribute='key') | list }}"
#= 2.11-2.22 ["etcd"]
- "{{ downloads.values() | rejectattr('container') | map(attribute='tag') | join }}"
#= 2.11-2.22 "v1.28.3"
- "{{ kube_version.split('.')[0:2] | join('.') | replace('v', '') | float }}"
#= 2.11-2.18 "1.29"
#= 2.19-2.22 1.29
- "{{ kube_version | regex_search('\\d+\\.\\d+') }}"
#= 2.11-2.22 "1.29"
- "{{ kube_version[1:] }}"
#= 2.11-2.22 "1.29.0"
- "{{ kube_version.lstrip('v').split('.') | map('int') | list }}"
#= 2.11-2.22 [1, 29, 0]
- "{{ (version.split('.')[1] | int - 1) | string }}"
#= 2.11-2.22 "27"
- "{{ feature_gates | join(',') }}"
#= 2.11-2.22 "RotateCerts=true,Sidecar=false"
- "{{ dict(feature_gates | map('split', '=')) }}"
#= 2.11-2.22 {"RotateCerts": "true", "Sidecar": "false"}
- "{{ feature_gates | map('split', '=') | map('first') | list }}"
#= 2.11-2.22 ["RotateCerts", "Sidecar"]
- "{{ groups.etcd | map('extract', hostvars, ['address']) | map('regex_replace', '^(.*)$', 'https://\\1:2379') | join(',') }}"
#= 2.11-2.22 "https://10.0.0.11:2379,https://10.0.1.21:2379"
- "{{ hostvars | dict2items | selectattr('value.rack', 'defined') | map(attribute='key') | sort }}"
#= 2.11-2.22 ["db1", "web1", "web2"]
- "{{ groups.web | map('extract', hostvars) | groupby('rack') | map('first') | list }}"
#= 2.11-2.22 ["a", "b"]
- "{{ hostvars[groups.db | first]['address'] | default(hostvars[groups.db | first]['other']) }}"
#= 2.11-2.22 "10.0.1.21"
- "{{ groups.web | reject('equalto', inventory_hostname) | list }}"
#= 2.11-2.22 ["web2"]
- "{{ groups.all | sort }}"
#= 2.11-2.22 ["db1", "web1", "web2"]
- "{{ (groups.web | length / 2) | round(0, 'floor') | int + 1 }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ inventory_hostname | regex_replace('\\D', '') | int * 10 }}"
#= 2.11-2.18 "10"
#= 2.19-2.22 10
- "{{ inventory_hostname_short | upper }}"
#= 2.11-2.22 "WEB1"
- "{{ '%03d' | format(groups.web.index(inventory_hostname)) }}"
#= 2.11-2.22 "000"
- "{{ subnet | regex_replace('\\.0/\\d+$', '.3') }}"
#= 2.11-2.22 "10.233.0.3"
- "{{ subnet.split('.')[:3] + ['1'] }}"
#= 2.11-2.22 ["10", "233", "0", "1"]
- "{{ subnet.partition('/')[2] }}"
#= 2.11-2.22 "18"
- "{{ devices | map('basename') | map('regex_replace', '\\d+$', '') | list }}"
#= 2.11-2.22 ["sdb", "sdc", "nvme0n"]
- "{{ devices | zip(range(devices | length)) | map('reverse') | map('list') | list }}"
#= 2.11-2.22 [[0, "/dev/sdb"], [1, "/dev/sdc"], [2, "/dev/nvme0n1"]]
- "{{ devices | product(['1', '2']) | map('join', 'p') | list }}"
#= 2.11-2.22 ["/dev/sdbp1", "/dev/sdbp2", "/dev/sdcp1", "/dev/sdcp2", "/dev/nvme0n1p1", "/dev/nvme0n1p2"]
- "{{ devices | batch(2) | map('join', ' ') | list }}"
#= 2.11-2.22 ["/dev/sdb /dev/sdc", "/dev/nvme0n1"]
- "{{ devices[groups.web.index('web2') % devices | length] }}"
#= 2.11-2.22 "/dev/sdc"
- "{{ volumes | map(attribute='data_vg') | map('default', 'none') | list }}"
#= 2.11-2.22 ["vg1", "none"]
- "{{ volumes | map('dict2items') | flatten | map(attribute='key') | unique }}"
#= 2.11-2.22 ["data", "data_vg", "db"]
- "{{ volumes | map('to_json') | list }}"
#= 2.11-2.22 ["{\"data\": \"lv1\", \"data_vg\": \"vg1\", \"db\": \"/dev/sdd\"}", "{\"data\": \"/dev/sdb\"}"]
- "{{ volumes | rejectattr('data_vg', 'defined') | first }}"
#= 2.11-2.22 {"data": "/dev/sdb"}
- "{{ interfaces | reject('match', '^(lo|docker\\d+|br-.*)$') | list }}"
#= 2.11-2.22 ["eth0", "eth0.10"]
- "{{ interfaces | map('replace', '-', '_') | map('regex_replace', '^', 'interface_') | list }}"
#= 2.11-2.22 ["interface_lo", "interface_eth0", "interface_br_int", "interface_docker0", "interface_eth0.10"]
- "{{ vars['interface_' + interfaces[1]].ipv4.address }}"
#= 2.11-2.22 "10.0.0.11"
- "{{ lookup('vars', 'interface_' ~ interfaces.1)['mtu'] - 50 }}"
#= 2.11-2.18 "1450"
#= 2.19-2.22 1450
- "{{ vars['same_port'] }}"
#= 2.11-2.18 "{{ port }}"
#= 2.19-2.22 8080
- "{{ vars.worker_count | int }}"
#= 2.11-2.18 "0"
#= 2.19-2.22 3
- "{{ interface_eth0.ipv4.address.split('.') | reverse | join('.') }}"
#= 2.11-2.22 "11.0.0.10"
- "{{ interface_eth0.ipv6[0].address | default('') }}"
#= 2.11-2.22 ""
- "{{ interface_eth0.ipv4.netmask.split('.') | map('int') | sum }}"
#= 2.11-2.18 "765"
#= 2.19-2.22 765
- "{{ services.values() | selectattr('state', '==', 'running') | map(attribute='name') | map('splitext') | map('first') | list }}"
#= 2.11-2.22 ["nginx"]
- "{{ services | select('search', 'nginx') | list }}"
#= 2.11-2.22 ["nginx.service"]
- "{{ java_output | regex_search('\"(\\d+)', '\\1') }}"
#= 2.11-2.22 ["17"]
- "{{ java_output.split('\"')[1] }}"
#= 2.11-2.22 "17.0.9"
- "{{ java_output | regex_replace('.*version \"([^\"]+)\".*', '\\1') }}"
#= 2.11-2.22 "17.0.9\nOpenJDK Runtime Environment"
- "{{ java_output | regex_replace('(?s).*?(\\d+).*', '\\1') }}"
#= 2.11-2.22 "17"
- "{{ java_output | regex_findall('^open\\w+', multiline=true, ignorecase=true) }}"
#= 2.11-2.22 ["openjdk", "OpenJDK"]
- "{{ java_output | regex_search('(?<=version ).*') }}"
#= 2.11-2.22 "\"17.0.9\" 2023-10-17"
- "{{ java_output | regex_search('(x)?(open)', '\\1', '\\2') }}"
#= 2.11-2.22 [null, "open"]
- "{{ java_output | regex_search('nope', '\\1') | default(['?'], true) | first }}"
#= 2.11-2.22 "?"
- "{{ java_output | regex_search('nope') | length }}"
#= 2.11-2.22 fails
- "{{ table_output.splitlines()[1:] | map('split') | map('first') | list }}"
#= 2.11-2.22 ["node-1", "node-2"]
- "{{ table_output.splitlines() | select('search', '\\sReady') | list | length }}"
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{{ table_output.split(None, 2)[1] }}"
#= 2.11-2.22 "STATUS"
- "{{ table_output | wordcount }}"
#= 2.11-2.18 "11"
#= 2.19-2.22 11
- "{{ slurped.content | b64decode | trim }}"
#= 2.11-2.22 "token: abc"
- "{{ (slurped['content'] | b64decode | from_yaml).token }}"
#= 2.11-2.22 "abc"
- "{{ (app ~ ':' ~ port) | b64encode }}"
#= 2.11-2.22 "c2hvcDo4MDgw"
- "{{ found.files | sort(attribute='mtime') | map(attribute='path') | first }}"
#= 2.11-2.22 "/etc/b.conf"
- "{{ (found.files | sort(attribute='mtime', reverse=true))[1:] | map(attribute='path') | list }}"
#= 2.11-2.22 ["/etc/b.conf"]
- "{{ found.files | sum(attribute='mtime') }}"
#= 2.11-2.18 "30.5"
#= 2.19-2.22 30.5
- "{{ found.files | map(attribute='path') | map('basename') | difference(['a.conf']) }}"
#= 2.11-2.22 ["b.conf"]
- "{{ http_result.json.tag_name | regex_replace('^v?(.*)$', '\\1') }}"
#= 2.11-2.22 "2.4.1"
- "{{ http_result.json.assets | selectattr('name', 'contains', 'linux') | map(attribute='name') | first }}"
#= 2.11-2.22 "a-linux.tgz"
- "{{ http_result.json.assets | selectattr('name', 'search', 'windows') | map(attribute='name') | first }}"
#= 2.11-2.22 fails
- "{{ http_result.json.assets | selectattr('name', 'search', 'windows') | last | default({}) }}"
#= 2.11-2.22 {}
- "{{ [rules[0].sources] if rules[0].sources is string else rules[0].sources }}"
#= 2.11-2.22 ["10.0.0.0/8"]
- "{{ rules | map(attribute='port') | flatten | map('string') | join(',') }}"
#= 2.11-2.22 "22,80,443,8000:8100"
- "{{ rules | rejectattr('state', 'defined') | list + rules | selectattr('state', 'defined') | selectattr('state', 'ne', 'absent') | list }}"
#= 2.11-2.22 [{"name": "ssh", "port": 22, "sources": "10.0.0.0/8"}, {"name": "web", "port": [80, 443], "sources": [], "state": "present"}]
- "{{ [rules | map(attribute='sources', default=[]) | list] | flatten }}"
#= 2.11-2.22 ["10.0.0.0/8"]
- "{{ rules | map(attribute='name') | zip(rules) | map('first') | list }}"
#= 2.11-2.22 ["ssh", "web", "old"]
- "{{ dict(rules | map(attribute='name') | zip(rules | map(attribute='port'))) }}"
#= 2.11-2.22 {"ssh": 22, "web": [80, 443], "old": "8000:8100"}
- "{{ rules | unique(attribute='name') | list | count }}"
#= 2.11-2.18 "3"
#= 2.19-2.22 3
- "{{ rules | sort(attribute='port') }}"
#= 2.11-2.22 fails
- "{{ rules | map(attribute='port') | map('type_debug') | first }}"
#= 2.11-2.22 "int"
- "{{ (packages + dependent_packages) | flatten | sort(true) }}"
#= 2.11-2.22 ["vim", "nginx", "Git", "curl", "c", "b", "a"]
- "{{ packages + (['apt'] if os_family == 'Debian' else []) }}"
#= 2.11-2.22 ["nginx", "curl", "Git", "vim", "apt"]
- "{{ packages + missing | default([]) }}"
#= 2.11-2.22 ["nginx", "curl", "Git", "vim"]
- "{{ packages + nothing }}"
#= 2.11-2.22 fails
- "{{ packages + 'jq' }}"
#= 2.11-2.22 fails
- "{{ ['php'] | product([php_version], ['-cli', '-fpm']) | map('join') | list }}"
#= 2.11-2.22 ["php8.1-cli", "php8.1-fpm"]
- "php{{ php_version }}-fpm"
#= 2.11-2.22 "php8.1-fpm"
- "php{{ float_version }}"
#= 2.11-2.22 "php8.1"
- "{{ php_version | replace('.', '') }}"
#= 2.11-2.22 "81"
- "{{ 'php' + php_version }}"
#= 2.11-2.22 fails
- "{{ app }}{{ '=' ~ version if version is defined else '' }}"
#= 2.11-2.22 "shop=1.28.3"
- "{{ app }}{{ ('-' + missing) if missing is defined }}"
#= 2.11-2.22 "shop"
- "{{ options | dict2items | rejectattr('value', 'none') | items2dict }}"
#= 2.11-2.22 {"max_connections": 100, "ssl": true, "listen": "*", "timeout": 1.5, "paths": ["a", "b"]}
- "{{ options.items() | selectattr('1', 'string') | map('first') | list }}"
#= 2.11-2.22 ["listen"]
- "{{ options.items() | selectattr(1, 'number') | map(attribute=0) | list }}"
#= 2.11-2.22 ["max_connections", "ssl", "timeout"]
- "{{ options | dictsort(reverse=true) | first }}"
#= 2.11-2.18 "('unset', None)"
#= 2.19-2.22 ["unset", null]
- "{{ options.keys() | map('upper') | zip(options.values()) | map('join', '=') | list }}"
#= 2.11-2.22 ["MAX_CONNECTIONS=100", "SSL=True", "LISTEN=*", "TIMEOUT=1.5", "PATHS=['a', 'b']", "UNSET=None"]
- "{{ options | to_json(sort_keys=true) }}"
#= 2.11-2.22 "{\"listen\": \"*\", \"max_connections\": 100, \"paths\": [\"a\", \"b\"], \"ssl\": true, \"timeout\": 1.5, \"unset\": null}"
- "{{ options | to_nice_json }}"
#= 2.11-2.22 "{\n    \"listen\": \"*\",\n    \"max_connections\": 100,\n    \"paths\": [\n        \"a\",\n        \"b\"\n    ],\n    \"ssl\": true,\n    \"timeout\": 1.5,\n    \"unset\": null\n}"
- "{{ options | string }}"
#= 2.11-2.22 "{'max_connections': 100, 'ssl': True, 'listen': '*', 'timeout': 1.5, 'paths': ['a', 'b'], 'unset': None}"
- "{{ options | items | map('first') | list }}"
#= 2.11-2.22 ["max_connections", "ssl", "listen", "timeout", "paths", "unset"]
- "{{ options | combine({'ssl': omit}) | length }}"
#= 2.11-2.18 "6"
#= 2.19-2.22 6
- "{{ options | combine(*[{'a': 1}, {'b': 2}]) | length }}"
#= 2.11-2.18 "8"
#= 2.19-2.22 8
- "{{ dict(options, **{'ssl': false}).ssl }}"
#= 2.11-2.22 false
- "{{ options.copy() | length }}"
#= 2.11-2.18 "6"
#= 2.19-2.22 6
- "{{ options.paths | map('quote') | join(' ') }}"
#= 2.11-2.22 "a b"
- "{{ [options.listen, \"it's\", '', 5] | map('quote') | join(' ') }}"
#= 2.11-2.22 "'*' 'it'\"'\"'s' '' 5"
- "{{ ['a', 'b'] | map('extract', base) | list }}"
#= 2.11-2.22 [1, {"c": 2, "d": [1, 2]}]
- "{{ [0, 2] | map('extract', packages) | list }}"
#= 2.11-2.22 ["nginx", "Git"]
- "{{ site_list | map(attribute='value.aliases') | flatten | product(['.' ~ domain]) | map('join') | list }}"
#= 2.11-2.22 ["www.shop.example.org", "store.shop.example.org"]
- "{{ site_list | subelements('value.aliases') | map(attribute='1') | list }}"
#= 2.11-2.22 ["www", "store"]
- "{{ sites | combine({'shop': {'port': 81}}, recursive=True) }}"
#= 2.11-2.22 {"shop": {"port": 81, "tls": true, "aliases": ["www", "store"]}, "blog": {"port": 8080, "tls": false, "aliases": []}}
- "{{ {} | combine(missing | default({})) }}"
#= 2.11-2.22 {}
- "{{ no_items | combine }}"
#= 2.11-2.22 {}
- "{{ domain.split('.') | map('regex_replace', '^', 'dc=') | join(',') }}"
#= 2.11-2.22 "dc=shop,dc=example,dc=org"
- "dc={{ domain.split('.') | join(',dc=') }}"
#= 2.11-2.22 "dc=shop,dc=example,dc=org"
- "{{ domain.split('.', 1)[1] | default(domain) }}"
#= 2.11-2.22 "example.org"
- "{{ domain | replace('.', '\\.') }}"
#= 2.11-2.22 "shop\\.example\\.org"
- "{{ domain | regex_replace('\\.', '\\\\.') }}"
#= 2.11-2.22 "shop\\.example\\.org"
- "{{ domain | truncate(8, true, '') }}"
#= 2.11-2.22 "shop.exa"
- "{{ domain[:4] | capitalize }}"
#= 2.11-2.22 "Shop"
- "{{ domain | first }}"
#= 2.11-2.22 "s"
- "{{ domain.title() }}"
#= 2.11-2.22 "Shop.Example.Org"
- "{{ domain.index('.') }}"
#= 2.11-2.18 "4"
#= 2.19-2.22 4
- "{{ app.ljust(6, '.') }}"
#= 2.11-2.22 "shop.."
- "{{ app.upper().zfill(6) }}"
#= 2.11-2.22 "00SHOP"
- "{{ '-' * 3 ~ app }}"
#= 2.11-2.22 "---shop"
- "{{ ', '.join(packages) }}"
#= 2.11-2.22 "nginx, curl, Git, vim"
- "{{ ','.join(ports) }}"
#= 2.11-2.22 fails
- "{{ '/var/www/' | trim('/') }}"
#= 2.11-2.22 "var/www"
- "{{ size_text | regex_replace('M$', '') | int * 1024 * 1024 }}"
#= 2.11-2.18 "536870912"
#= 2.19-2.22 536870912
- "{{ size_text | int }}"
#= 2.11-2.18 "0"
#= 2.19-2.22 0
- "{{ (memory_mb * 0.7) | round | int }}M"
#= 2.11-2.22 "2753M"
- "{{ (memory_mb / 4) | int | string + 'MB' }}"
#= 2.11-2.22 "983MB"
- "{{ memory_mb / 3 }}"
#= 2.11-2.18 "1311.0"
#= 2.19-2.22 1311.0
- "{{ 0.1 + 0.2 }}"
#= 2.11-2.18 "0.30000000000000004"
#= 2.19-2.22 0.30000000000000004
- "{{ memory_mb * 1024 ** 5 }}"
#= 2.11-2.18 "4428164333612040192"
#= 2.19-2.22 4428164333612040192
- "{{ 1e-5 }}"
#= 2.11-2.18 "1e-05"
#= 2.19-2.22 1e-05
- "{{ 2 | pow(10) | int }}"
#= 2.11-2.18 "1024"
#= 2.19-2.22 1024
- "{{ [[worker_count | int * 2, 4] | max, 16] | min }}"
#= 2.11-2.18 "6"
#= 2.19-2.22 6
- "{{ [worker_count, 4] | max }}"
#= 2.11-2.18 fails
#= 2.19-2.22 4
- "{{ worker_count * 2 }}"
#= 2.11-2.18 "33"
#= 2.19-2.22 6
- "{{ '%.2f' | format(ratio) }}"
#= 2.11-2.22 "0.75"
- "{{ '{:.1%}'.format(ratio) }}"
#= 2.11-2.22 "75.0%"
- "{{ '{:>6}'.format(app) }}"
#= 2.11-2.22 "  shop"
- "{{ '{0.name}'.format(users[0]) }}"
#= 2.11-2.22 fails
- "{{ '%s/%s' % [app, env] }}"
#= 2.11-2.22 fails
- "{{ '%x' % 255 }}"
#= 2.11-2.22 "ff"
- "{{ mode | string }}"
#= 2.11-2.22 "420"
- "{{ '0755' | int(base=8) }}"
#= 2.11-2.18 "493"
#= 2.19-2.22 493
- "{{ tls | int }}"
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{{ tls | ternary('yes', 'no') }}"
#= 2.11-2.22 "yes"
- "{{ tls | string | capitalize }}"
#= 2.11-2.18 true
#= 2.19-2.22 "True"
- "{{ tls | to_json }}"
#= 2.11-2.22 "true"
- "{{ tls and 'on' or 'off' }}"
#= 2.11-2.22 "on"
- "{{ (port > 1024) | ternary(omit, 'root') == omit }}"
#= 2.11-2.22 true
- "{{ {'Debian': 'apache2', 'RedHat': 'httpd'}[os_family] }}"
#= 2.11-2.22 "apache2"
- "{{ {true: 'on', false: 'off'}[tls] }}"
#= 2.11-2.22 "on"
- "{{ ['off', 'on'][tls] }}"
#= 2.11-2.22 "on"
- "{{ 'a' if debug_mode else 'b' if tls else 'c' }}"
#= 2.11-2.22 "b"
- "{{ missing | default(app) | upper }}"
#= 2.11-2.22 "SHOP"
- "{{ missing | default(none) }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "{{ missing | d(nothing) | d('x', true) }}"
#= 2.11-2.22 "x"
- "{{ undef() | default('x') }}"
#= 2.11 fails
#= 2.12-2.22 "x"
- "{{ lookup('first_found', ['nope.j2', 'templates/name.j2']) | basename }}"
#= 2.11-2.22 "name.j2"
- "{{ query('first_found', {'files': ['nope'], 'skip': true}) }}"
#= 2.11-2.22 []
- "{{ lookup('first_found', ['nope'], errors='ignore') }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "{{ lookup('file', 'key.pub').split()[-1] }}"
#= 2.11-2.22 "deploy"
- "{{ lookup('file', 'key.pub', rstrip=false) }}"
#= 2.11-2.22 "ssh-ed25519 AAAA deploy\n\n"
- "{{ lookup('template', 'name.j2', template_vars={'app': 'x'}) }}"
#= 2.11-2.22 "x\n"
- "{{ query('fileglob', '*.pub') | map('basename') | list }}"
#= 2.11-2.22 ["key.pub"]
- "{{ lookup('list', 1, 2) }}"
#= 2.11-2.22 [1, 2]
- "{{ lookup('items', [app]) }}"
#= 2.11-2.22 "shop"
- "{{ lookup('dict', {'a': 1}) }}"
#= 2.11-2.22 {"key": "a", "value": 1}
- "{{ lookup('dict', sites, wantlist=true) | map(attribute='key') | list }}"
#= 2.11-2.22 ["shop", "blog"]
- "{{ lookup('sequence', 'start=1 end=3 format=n%d').split(',') }}"
#= 2.11-2.22 ["n1", "n2", "n3"]
- "{{ range(1, worker_count | int + 1) | map('string') | map('regex_replace', '^', 'w') | list }}"
#= 2.11-2.22 ["w1", "w2", "w3"]
- "{{ range(port, port + 2) | join(' ') }}"
#= 2.11-2.22 "8080 8081"
- "{{ range(3) | reverse | list }}"
#= 2.11-2.22 [2, 1, 0]
- "{{ 60 | random(seed=inventory_hostname) }}"
#= 2.11-2.18 "52"
#= 2.19-2.22 52
- "{{ path | relpath('/etc') }}"
#= 2.11-2.22 "nginx/sites-available/shop.conf"
- "{{ (path | dirname, '..', 'sites-enabled') | path_join }}"
#= 2.11-2.22 "/etc/nginx/sites-available/../sites-enabled"
- >-
  {{ checksums.amd64 | dict2items
     | selectattr('key', 'version', kube_version, '<')
     | map(attribute='value')
     | list }}
#= 2.11-2.22 ["sha256:bb", "sha256:cc"]
- >
  {{
    (plugin == 'calico' and tls)
    or debug_mode
  }}
#= 2.11-2.12 "True\n"
#= 2.13-2.22 true
- >-
  {% if container_manager == 'docker' -%}
  /var/run/docker.sock
  {%- elif container_manager == 'containerd' -%}
  unix:///run/containerd/containerd.sock
  {%- endif %}
#= 2.11-2.22 "unix:///run/containerd/containerd.sock"
- >-
  {%- for h in groups['cluster'] | unique -%}
  {{ hostvars[h].address }},{{ h }},{{ h }}.{{ domain }},
  {%- endfor -%}
  127.0.0.1,localhost
#= 2.11-2.22 "10.0.0.11,web1,web1.shop.example.org,10.0.0.12,web2,web2.shop.example.org,10.0.1.21,db1,db1.shop.example.org,127.0.0.1,localhost"
- >-
  [
  {% for d in devices %}
  {"data": "{{ d }}", "encrypted": {{ tls | to_json }}},
  {% endfor %}
  ]
#= 2.11-2.12 "[  {\"data\": \"/dev/sdb\", \"encrypted\": true},  {\"data\": \"/dev/sdc\", \"encrypted\": true},  {\"data\": \"/dev/nvme0n1\", \"encrypted\": true},  ]"
#= 2.13-2.18 [{"data": "/dev/sdb", "encrypted": true}, {"data": "/dev/sdc", "encrypted": true}, {"data": "/dev/nvme0n1", "encrypted": true}]
#= 2.19-2.22 "[  {\"data\": \"/dev/sdb\", \"encrypted\": true},  {\"data\": \"/dev/sdc\", \"encrypted\": true},  {\"data\": \"/dev/nvme0n1\", \"encrypted\": true},  ]"
- |-
  {
  {% for name, site in sites | dictsort %}
    "{{ name }}": {{ site.port }}{{ "" if loop.last else "," }}
  {% endfor %}
  }
#= 2.11-2.18 {"blog": 8080, "shop": 80}
#= 2.19-2.22 "{\n  \"blog\": 8080,\n  \"shop\": 80\n}"
- |
  {% for key, value in options.items() if value is not none %}
  {% if value is sameas true %}
  {{ key }} = on
  {% elif value is string or value is number %}
  {{ key }} = {{ value }}
  {% else %}
  {{ key }} = {{ value | join(', ') }}
  {% endif %}
  {% endfor %}
#= 2.11-2.22 "max_connections = 100\nssl = on\nlisten = *\ntimeout = 1.5\npaths = a, b\n"
- >-
  {%- set merged = {} -%}
  {%- for rule in rules -%}
  {%-   set current = merged[rule.name] | d({}) -%}
  {%-   set _ = current.update({'state': rule.state | d('present')}) -%}
  {%-   set _ = merged.update({rule.name: current}) -%}
  {%- endfor -%}
  {{ merged }}
#= 2.11-2.22 {"ssh": {"state": "present"}, "web": {"state": "present"}, "old": {"state": "absent"}}
- >-
  {%- set by_rack = {} -%}
  {%- for h in groups.cluster -%}
  {{ by_rack.setdefault(hostvars[h].rack, []).append(h) }}
  {%- endfor -%}
  {{ by_rack }}
#= 2.11-2.22 {"a": ["web1", "db1"], "b": ["web2"]}
- "{% set copy = options.copy() %}{% set _ = copy.pop('ssl') %}{{ [copy | length, options | length] }}"
#= 2.11-2.22 [5, 6]
- "{% set l = packages %}{% set _ = l.extend(['z']) %}{{ l[-2:] }}"
#= 2.11-2.22 ["vim", "z"]
- "{% set l = ports | list %}{% set _ = l.sort(reverse=true) %}{{ l }}"
#= 2.11-2.22 [8080, 443, 80]
- "{% set d = {} %}{% set _ = d.__setitem__('a', 1) %}{{ d }}"
#= 2.11-2.18 {"a": 1}
#= 2.19-2.22 {}
- "{% set ns = namespace(l=[]) %}{% for p in ports %}{% set ns.l = ns.l + [p * 2] %}{% endfor %}{{ ns.l }}"
#= 2.11-2.22 [160, 886, 16160]
- "{% set comma = joiner(',') %}{% for p in ports %}{{ comma() }}{{ p }}{% endfor %}"
#= 2.11-2.22 "80,443,8080"
- "{% for a in ports[:2] %}{% set outer = loop %}{% for b in 'xy' %}{{ outer.index }}{{ b }}{% endfor %}{% endfor %}"
#= 2.11-2.22 "1x1y2x2y"
- "{% for p in ports %}{% if loop.previtem is defined %}{{ p - loop.previtem }} {% endif %}{% endfor %}"
#= 2.11-2.22 "363 7637 "
- "{% for u in users %}{% if loop.changed(u.groups | length) %}{{ u.name }}{% endif %}{% endfor %}"
#= 2.11-2.22 "aliceBobcarol"
- "{% for u in users if u.admin is defined %}{{ loop.length }}{{ u.name }}{% endfor %}"
#= 2.11-2.22 "1carol"
- "{% for i in range(2) %}{{ i }}{% endfor %}"
#= 2.11-2.22 "01"
- "{% for p in missing %}x{% endfor %}"
#= 2.11-2.22 fails
- "{% if missing %}x{% endif %}"
#= 2.11-2.22 fails
- "{% if tls %}{% set a = 1 %}{% else %}{% set a = 2 %}{% endif %}{{ a }}"
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{% if tls %}{{ port }}{% else %}0{% endif %}"
#= 2.11-2.18 "8080"
#= 2.19-2.22 8080
- "{% if tls %}80{% else %}0{% endif %}"
#= 2.11-2.22 "80"
- "{% if tls %}[]{% endif %}"
#= 2.11-2.18 []
#= 2.19-2.22 "[]"
- "{% if tls %} {{ ports }} {% endif %}"
#= 2.11-2.22 " [80, 443, 8080] "
- "{% with a = port + 1 %}{{ a }}{% endwith %}"
#= 2.11-2.18 "8081"
#= 2.19-2.22 8081
- "{% macro flag(v) %}{% if v %}yes{% else %}no{% endif %}{% endmacro %}{{ flag(tls) }}/{{ flag(v=0) }}"
#= 2.11-2.22 "yes/no"
- "{% macro all() %}{{ varargs | join }}{% endmacro %}{{ all('a', 'b') }}"
#= 2.11-2.22 "ab"
- "a {#- note -#} b"
#= 2.11-2.22 "ab"
- "a\n  {%+ if tls %}b{% endif +%}\nc"
#= 2.11-2.22 "a\n  b\nc"
- "docker inspect -f '{{ '{{' }} .State.Running {{ '}}' }}' {{ app }}"
#= 2.11-2.22 "docker inspect -f '{{ .State.Running }}' shop"
- "echo ${#list[@]} {{ app }}"
#= 2.11-2.22 fails
- "awk '{print $1}' {{ path }}"
#= 2.11-2.22 "awk '{print $1}' /etc/nginx/sites-available/shop.conf"
- "{{ app }}}"
#= 2.11-2.22 "shop}"
- "{{{ port }}}"
#= 2.11-2.22 fails
- "{{ {'a': {'b': 1}} }}"
#= 2.11-2.22 {"a": {"b": 1}}
- "{{ [1, 2,] }}"
#= 2.11-2.22 [1, 2]
- "{{ 1_000 + 0x10 }}"
#= 2.11-2.18 "1016"
#= 2.19-2.22 1016
- "{{ \"a\\\"b\" }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "a\\\"b"
- "{{ True and None }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "{{ ports | length - 1 }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ ports[ports | length - 1] }}"
#= 2.11-2.18 "8080"
#= 2.19-2.22 8080
- "{{ ports | first is number }}"
#= 2.11-2.22 true
- "{{ '{{ app }}' }}"
#= 2.11-2.22 "{{ app }}"
- "{{ lookup('vars', '{{ \"app\" }}') }}"
#= 2.11-2.22 "shop"
- when: "'{{ app }}' in domain"
#= 2.11-2.22 true
- when: domain is search("{{ app }}")
#= 2.11-2.22 true
- when: sites['{{ app }}'].tls
#= 2.11-2.22 true
