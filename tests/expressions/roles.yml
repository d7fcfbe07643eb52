# Expressions of the kinds that public roles use.

- when: os_family == 'Debian' and major | int >= 20
#= 2.11-2.22 true
- when: distribution | lower in ['ubuntu', 'debian']
#= 2.11-2.22 true
- when: os_version is version('20.04', '>=')
#= 2.11-2.22 true
- when: os_version is version(20.04, '>=')
#= 2.11-2.22 true
- when: float_version is version('8.9', '>')
#= 2.11-2.22 false
- when: kube_version is version('v1.28.0', '>=')
#= 2.11-2.22 true
- when: kube_version is version('1.28.0', '>=')
#= 2.11-2.22 fails
- when: kube_version | regex_replace('^v', '') is version(version, '>')
#= 2.11-2.22 true
- when: version is version('1.28.3-rc1', '>', version_type='semver')
#= 2.11-2.22 true
- when: version is version('1.28', 'gt', version_type='pep440')
#= 2.11-2.13 fails
#= 2.14-2.22 true
- when: nothing is version('1', '>')
#= 2.11-2.22 fails
- when: major > 20
#= 2.11-2.22 fails
- when: major == 22
#= 2.11-2.22 false
- when: inventory_hostname == groups['etcd'][0]
#= 2.11-2.22 true
- when: inventory_hostname == groups.web | first
#= 2.11-2.22 true
- when: inventory_hostname in groups['db'] | default([])
#= 2.11-2.22 false
- when: groups['nowhere'] | default([]) | length == 0
#= 2.11-2.22 true
- when: groups.get('spare', []) | length > 0
#= 2.11-2.22 false
- when: "'etcd' in group_names"
#= 2.11-2.22 true
- when: group_names | intersect(['db', 'web']) | length > 0
#= 2.11-2.22 true
- when: hostvars['db1'].primary | default(false) | bool
#= 2.11-2.22 true
- when: hostvars['db1'].primary == true
#= 2.11-2.22 false
- when: hostvars[groups.db.0].weight is not defined
#= 2.11-2.22 true
- when: command_result.rc != 0 or 'version' not in command_result.stdout
#= 2.11-2.22 false
- when: command_result.stdout.find('1.24') != -1
#= 2.11-2.22 true
- when: command_result.stdout is search('nginx/1\.2\d')
#= 2.11-2.22 true
- when: command_result.stdout is match('version')
#= 2.11-2.22 false
- when: command_result.stderr | length
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: command_result is succeeded and command_result is changed
#= 2.11-2.22 true
- when: skipped_result.stat.exists | default(false)
#= 2.11-2.22 false
- when: skipped_result.stat.exists
#= 2.11-2.22 fails
- when: skipped_result is not skipped and skipped_result.rc == 0
#= 2.11-2.22 false
- when: missing is changed
#= 2.11-2.22 fails
- when: missing.a.b is defined
#= 2.11-2.22 false
- when: missing is defined and missing
#= 2.11-2.22 false
- when: missing | d() | bool
#= 2.11-2.22 false
- when: missing | d()
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: not missing | d(false)
#= 2.11-2.22 true
- when: missing is none
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: missing is not string
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: missing is mapping
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: missing is iterable
#= 2.11-2.22 fails
- when: missing is sequence
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: missing != 'a'
#= 2.11-2.22 fails
- when: missing in packages
#= 2.11-2.22 fails
- when: missing in no_items
#= 2.11-2.22 false
- when: broken is defined
#= 2.11-2.13 fails
#= 2.14-2.22 false
- when: half_broken is defined
#= 2.11-2.13 fails
#= 2.14-2.18 false
#= 2.19-2.22 true
- when: half_broken.good == 1
#= 2.11-2.18 fails
#= 2.19-2.22 true
- when: nothing is defined and nothing is not none
#= 2.11-2.22 false
- when: nothing | length > 0
#= 2.11-2.22 fails
- when: "'a' in nothing"
#= 2.11-2.22 fails
- when: port in port_text
#= 2.11-2.22 fails
- when: not no_items
#= 2.11-2.22 true
- when: packages
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: yes_text
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: yes_text == true
#= 2.11-2.22 false
- when: tls is sameas true
#= 2.11-2.22 true
- when: port is number and port_text is string and tls is boolean
#= 2.11-2.22 true
- when: packages is iterable and packages is not string and packages is not mapping
#= 2.11-2.22 true
- when: loop_result.results | selectattr('changed') | list | count > 0
#= 2.11-2.22 true
- when: loop_result.results | map(attribute='changed') is any
#= 2.11-2.22 true
- when: loop_result.results | selectattr('stat.exists') | list | length == 1
#= 2.11-2.22 fails
- when: loop_result.results | selectattr('stat', 'defined') | rejectattr('stat.exists') | list | length == 1
#= 2.11-2.22 true
- when: loop_result.results | select('skipped') | list | length == 1
#= 2.11-2.22 true
- when: stat_result.stat.mode == '0644'
#= 2.11-2.22 true
- when: stat_result.stat.mode == mode
#= 2.11-2.22 false
- when: "['vim'] is subset(packages)"
#= 2.11-2.22 true
- when: packages is contains('vim')
#= 2.11-2.22 true
- when: 1 < port < 65536
#= 2.11-2.22 true
- when: lines is regex('^two$', multiline=true)
#= 2.11-2.22 true
- when: app is regex('sh', match_type='fullmatch')
#= 2.11-2.22 false
- when: "'a\\tb' | length == 3"
#= 2.11-2.22 true
- when: yes_text is truthy(convert_bool=true)
#= 2.11-2.22 true
- when: no_text is falsy
#= 2.11-2.22 false
- when: path is abs
#= 2.11-2.22 true
- when: tls and app
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: users[0].keys is defined
#= 2.11-2.22 true
- when: users[1].keys is defined
#= 2.11-2.22 true
- when: sites.shop.items is defined
#= 2.11-2.22 true
- when: app.title is defined
#= 2.11-2.22 true
- when: ports.count is defined
#= 2.11-2.22 true
- when: app.name is defined
#= 2.11-2.22 false
- when: port.real is defined
#= 2.11-2.22 true
- "{{ arch_map[arch] | default(arch) }}"
#= 2.11-2.22 "amd64"
- "{{ arch_map.get('s390x', 'other') }}"
#= 2.11-2.22 "other"
- "{{ version.split('.')[:2] | join('.') }}"
#= 2.11-2.22 "1.28"
- "{{ kube_version | regex_replace('^v(\\d+)\\.(\\d+).*$', '\\1.\\2') }}"
#= 2.11-2.22 "1.29"
- '{{ kube_version | regex_replace("^v(\\d+).*$", "\\1") }}'
#= 2.11-2.22 "v1.29.0"
- "{{ command_result.stdout | regex_search('([0-9.]+)$', '\\1') | first }}"
#= 2.11-2.22 "1.24.0"
- "{{ command_result.stdout | regex_search('apache') }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "{{ command_result.stdout | regex_search('apache') is none }}"
#= 2.11-2.22 true
- "{{ command_result.stdout | regex_findall('(\\w+)/(\\d)') }}"
#= 2.11-2.22 [["nginx", "1"]]
- "{{ packages | map('regex_replace', '^(.*)$', 'lib\\1') | list }}"
#= 2.11-2.22 ["libnginx", "libcurl", "libGit", "libvim"]
- "{{ packages | map('regex_replace', '(.*)', '-\\1') | list }}"
#= 2.11-2.22 ["-nginx-", "-curl-", "-Git-", "-vim-"]
- "{{ packages | map('regex_replace', '$', ':80') | join(',') }}"
#= 2.11-2.22 "nginx:80,curl:80,Git:80,vim:80"
- "{{ app | regex_replace('(?P<x>s)', '\\g<x>\\g<0>') }}"
#= 2.11-2.22 "sshop"
- "{{ app | regex_replace('(?i)S', '') }}"
#= 2.11-2.22 "hop"
- "{{ app | regex_replace('o', 1) }}"
#= 2.11-2.22 fails
- "{{ app | regex_replace('(', '') }}"
#= 2.11-2.22 fails
- "{{ 'a{,2}' | regex_replace('a{,2}', 'x') }}"
#= 2.11-2.22 "xx{x,x2x}x"
- "{{ path | regex_escape }}"
#= 2.11-2.22 "/etc/nginx/sites\\-available/shop\\.conf"
- "{{ groups['web'] | map('extract', hostvars, 'address') | list }}"
#= 2.11-2.22 ["10.0.0.11", "10.0.0.12"]
- "{{ groups.cluster | map('extract', hostvars) | selectattr('rack', 'eq', 'a') | map(attribute='inventory_hostname') | list }}"
#= 2.11-2.22 ["web1", "db1"]
- "{{ groups.all | map('extract', hostvars, 'weight') | select('defined') | sum }}"
#= 2.11-2.18 "30"
#= 2.19-2.22 30
- "{{ groups.etcd.index(inventory_hostname) + 1 }}"
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{{ groups.web | product([':2379']) | map('join') | join(',') }}"
#= 2.11-2.22 "web1:2379,web2:2379"
- "{{ groups | dict2items | selectattr('value', 'contains', 'db1') | map(attribute='key') | sort }}"
#= 2.11-2.22 ["all", "cluster", "db", "etcd"]
- "{{ group_names }}"
#= 2.11-2.22 ["cluster", "etcd", "web"]
- "{{ query('inventory_hostnames', 'cluster:!db') }}"
#= 2.11-2.22 ["web1", "web2"]
- "{{ vars['app'] }}"
#= 2.11-2.22 "shop"
- "{{ vars[app ~ '_port'] | default(80) }}"
#= 2.11-2.18 "80"
#= 2.19-2.22 80
- "{{ (memory_mb * 0.25) | int }}"
#= 2.11-2.18 "983"
#= 2.19-2.22 983
- "{{ (memory_mb / 1024) | round(1) }}"
#= 2.11-2.18 "3.8"
#= 2.19-2.22 3.8
- "{{ (memory_mb / 1024) | round | int }}"
#= 2.11-2.18 "4"
#= 2.19-2.22 4
- "{{ (memory_mb / 1024) | round(0, 'ceil') }}"
#= 2.11-2.18 "4.0"
#= 2.19-2.22 4.0
- "{{ [2.5 | round, 3.5 | round, 25 | round(-1), 7 | round(0, 'floor')] }}"
#= 2.11-2.22 [2.0, 4.0, 20, 7.0]
- "{{ [memory_mb // 2, 512] | max }}"
#= 2.11-2.18 "1966"
#= 2.19-2.22 1966
- "{{ [7 // -2, 7 % -2, 2 ** 10, 2 ** -1, 7.5 // 2, -2 ** 2, 10 / 5] }}"
#= 2.11-2.22 [-4, -1, 1024, 0.5, 3.0, 4, 2.0]
- "{{ port_text + 1 }}"
#= 2.11-2.22 fails
- "{{ port_text | int + 1 }}"
#= 2.11-2.18 "8081"
#= 2.19-2.22 8081
- "{{ port_text * 2 }}"
#= 2.11-2.22 "80808080"
- "{{ app + port }}"
#= 2.11-2.22 fails
- "{{ app ~ ':' ~ port + 1 }}"
#= 2.11-2.22 fails
- "{{ -ratio | abs }}"
#= 2.11-2.18 "0.75"
#= 2.19-2.22 0.75
- "{{ ['1.9' | int, ' 7 ' | int, 'x' | int(5), nothing | int, tls | int, ports | int, '1e3' | int, 'nan' | int] }}"
#= 2.11-2.22 [1, 7, 5, 0, 1, 0, 1000, 0]
- "{{ ['1.5' | float, 'x' | float, nothing | float, 3 | float] }}"
#= 2.11-2.22 [1.5, 0.0, 0.0, 3.0]
- "{{ missing | int }}"
#= 2.11-2.22 fails
- "{{ ['yes', 'On', '1', 1, 'y', 't', 2, 'no', '', 1.0, ' true'] | map('bool') | list }}"
#= 2.11-2.22 [true, true, true, true, false, false, false, false, false, true, false]
- "{{ [nothing | bool] }}"
#= 2.11-2.15 [null]
#= 2.16 [false]
#= 2.17-2.18 [null]
#= 2.19-2.22 [false]
- "{{ tls | ternary('https', 'http') }}"
#= 2.11-2.22 "https"
- "{{ no_text | ternary('a', 'b') }}"
#= 2.11-2.22 "a"
- "{{ nothing | ternary('a', 'b', 'c') }}"
#= 2.11-2.22 "c"
- "{{ tls | ternary('a', missing) }}"
#= 2.11-2.22 "a"
- "{{ missing | ternary('a', 'b') }}"
#= 2.11-2.22 fails
- "{{ tls | ternary('a') }}"
#= 2.11-2.22 fails
- "{{ [nothing | default('d'), nothing | default('d', true), empty | d('d', true), 0 | d(5, true)] }}"
#= 2.11-2.22 [null, "d", "d", 5]
- "{{ missing | default(missing_too) | default('d') }}"
#= 2.11-2.22 "d"
- "{{ missing.a.b | default('d') }}"
#= 2.11-2.22 "d"
- "{{ nothing.a | default('d') }}"
#= 2.11-2.22 "d"
- "{{ missing | lower | default('d') }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "d"
- "{{ missing | first | default('d') }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "d"
- "{{ missing | length | default('d') }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "d"
- "{{ missing | basename | default('d') }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "d"
- "{{ missing | dict2items | default([]) }}"
#= 2.11-2.18 fails
#= 2.19-2.22 []
- "{{ missing | map(attribute='a') | list | default([]) }}"
#= 2.11-2.18 fails
#= 2.19-2.22 []
- "{{ missing | combine({}) | default({}) }}"
#= 2.11-2.18 fails
#= 2.19-2.22 {}
- "{{ (missing + 1) | default('d') }}"
#= 2.11-2.22 fails
- "{{ (missing ~ 'x') | default('d') }}"
#= 2.11-2.22 fails
- "{{ missing.split(',') | default([]) }}"
#= 2.11-2.18 fails
#= 2.19-2.22 []
- "{{ missing.get('a') | default('d') }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "d"
- "{{ missing[1:] | default('d') }}"
#= 2.11-2.22 "d"
- "{{ no_items | first | default('d') }}"
#= 2.11-2.22 "d"
- "{{ no_items | max | default('d') }}"
#= 2.11-2.22 "d"
- "{{ no_items[0] | default('d') }}"
#= 2.11-2.22 "d"
- "{{ broken | default('d') }}"
#= 2.11-2.13 fails
#= 2.14-2.22 "d"
- "{{ [missing] | length }}"
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{{ missing | mandatory }}"
#= 2.11-2.22 fails
- "{{ 'x' if debug_mode }}"
#= 2.11-2.18 ""
#= 2.19-2.22 fails
- "a{{ 'x' if debug_mode }}"
#= 2.11-2.22 "a"
- "{{ empty or nothing or 'd' }}"
#= 2.11-2.22 "d"
- "{{ users | map(attribute='name') | map('lower') | sort | join(' ') }}"
#= 2.11-2.22 "alice bob carol"
- "{{ users | map(attribute='shell') | list }}"
#= 2.11-2.12 "['/bin/zsh', AnsibleUndefined, AnsibleUndefined]"
#= 2.13-2.22 fails
- "{{ users | map(attribute='shell', default='/bin/sh') | list }}"
#= 2.11-2.22 ["/bin/zsh", "/bin/sh", "/bin/sh"]
- "{{ users | map(attribute='shell') | select('defined') | list }}"
#= 2.11-2.22 ["/bin/zsh"]
- "{{ users | selectattr('state', 'equalto', 'present') | list | length }}"
#= 2.11-2.22 fails
- "{{ users | selectattr('state', 'undefined') | map(attribute='name') | list }}"
#= 2.11-2.22 ["carol"]
- "{{ users | selectattr('admin') | list | length }}"
#= 2.11-2.22 fails
- "{{ users | rejectattr('uid', 'lt', 1000) | map(attribute='uid') | list }}"
#= 2.11-2.22 [1001, 1002]
- "{{ users | selectattr('name', 'in', ['Bob']) | map(attribute='uid') | first }}"
#= 2.11-2.18 "1002"
#= 2.19-2.22 1002
- "{{ users | sort(attribute='uid', reverse=true) | map(attribute='name') | list }}"
#= 2.11-2.22 ["Bob", "alice", "carol"]
- "{{ users | map(attribute='groups') | flatten | unique }}"
#= 2.11-2.22 ["wheel", "dev"]
- "{{ users | sum(attribute='groups', start=[]) }}"
#= 2.11-2.22 ["wheel", "dev", "dev"]
- "{{ users | subelements('groups') | map('last') | list }}"
#= 2.11-2.22 ["wheel", "dev", "dev"]
- "{{ users | subelements('keys', skip_missing=true) | length }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ users | items2dict(key_name='name', value_name='uid') }}"
#= 2.11-2.22 {"alice": 1001, "Bob": 1002, "carol": 999}
- "{{ users | items2dict(key_name='name', value_name='shell') }}"
#= 2.11-2.22 fails
- "{{ users | max(attribute='uid') }}"
#= 2.11-2.22 {"name": "Bob", "uid": 1002, "groups": ["dev"], "state": "absent"}
- "{{ users | join(',', attribute='name') }}"
#= 2.11-2.22 "alice,Bob,carol"
- "{{ users[0].keys | length }}"
#= 2.11-2.22 fails
- "{{ users[0]['keys'] }}"
#= 2.11-2.22 ["k1", "k2"]
- "{{ users | map(attribute='keys') | first }}"
#= 2.11-2.22 ["k1", "k2"]
- "{{ users | map('combine', {'a': 1}) | map(attribute='a') | list }}"
#= 2.11-2.22 [1, 1, 1]
- "{{ dict(packages | zip(ports)) }}"
#= 2.11-2.22 {"nginx": 80, "curl": 443, "Git": 8080}
- "{{ dict(base, z=1) }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"], "z": 1}
- "{{ sites | dict2items | selectattr('value.tls') | map(attribute='key') | list }}"
#= 2.11-2.22 ["shop"]
- "{{ sites | dictsort | map('first') | list }}"
#= 2.11-2.22 ["blog", "shop"]
- "{{ sites.values() | map(attribute='port') | list }}"
#= 2.11-2.22 [80, 8080]
- "{{ sites | list }}"
#= 2.11-2.22 ["shop", "blog"]
- "{{ sites | map('upper') | list }}"
#= 2.11-2.22 ["SHOP", "BLOG"]
- "{{ no_items | dict2items }}"
#= 2.11-2.22 fails
- "{{ base | combine(override) }}"
#= 2.11-2.22 {"a": 1, "b": {"d": [2, 3], "f": 4}, "e": ["y"], "g": null}
- "{{ base | combine(override, recursive=true) }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [2, 3], "f": 4}, "e": ["y"], "g": null}
- "{{ base | combine(override, recursive=true, list_merge='append_rp') }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [1, 2, 3], "f": 4}, "e": ["x", "y"], "g": null}
- "{{ base | combine(override, list_merge='prepend') }}"
#= 2.11-2.22 {"a": 1, "b": {"d": [2, 3], "f": 4}, "e": ["y", "x"], "g": null}
- "{{ [base, override, {'a': 5}] | combine }}"
#= 2.11-2.22 {"a": 5, "b": {"d": [2, 3], "f": 4}, "e": ["y"], "g": null}
- "{{ base | combine(nothing) }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
- "{{ base | combine(empty) }}"
#= 2.11-2.22 fails
- "{{ base | combine({'z': 1} if debug_mode else {}) }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
- "{{ base | combine({app: port}) }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"], "shop": 8080}
- "{{ sysctl['net.ipv4.ip_forward'] }}"
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{{ sysctl.items() | map('join', '=') | list }}"
#= 2.11-2.22 ["net.ipv4.ip_forward=1", "vm.swappiness=10"]
- "{{ [by_number[1], by_number.2, by_number['1'] | d('no'), by_number[true] | d('no'), 1.0 in by_number] }}"
#= 2.11-2.22 ["one", "two", "no", "one", true]
- "{{ [nested | flatten, nested | flatten(1), nested | flatten(skip_nulls=false)] }}"
#= 2.11-2.22 [[1, 2, 3, "x"], [1, 2, [3, null], "x"], [1, 2, 3, null, "x"]]
- "{{ app | flatten }}"
#= 2.11-2.22 ["s", "h", "o", "p"]
- "{{ mixed | select | list }}"
#= 2.11-2.22 [1, "a", true]
- "{{ mixed | reject('none') | reject('eq', '') | list }}"
#= 2.11-2.22 [0, 1, "a", false, true, [], {}]
- "{{ mixed | select('string') | list }}"
#= 2.11-2.22 ["", "a"]
- "{{ mixed | unique }}"
#= 2.11-2.22 [0, 1, "", "a", null, [], {}]
- "{{ mixed | sort }}"
#= 2.11-2.22 fails
- "{{ all_packages | unique }}"
#= 2.11-2.22 ["nginx", "curl", "Git", "vim", "htop"]
- "{{ ['a', 'A', []] | unique }}"
#= 2.11-2.22 ["a", "A", []]
- "{{ numbers | sort | reverse | list }}"
#= 2.11-2.22 [10, 3, 3, 2, 1]
- "{{ numbers | map('string') | sort }}"
#= 2.11-2.22 ["1", "10", "2", "3", "3"]
- "{{ numbers | batch(2, 0) | list }}"
#= 2.11-2.22 [[3, 1], [2, 3], [10, 0]]
- "{{ numbers | slice(2) | list }}"
#= 2.11-2.22 [[3, 1, 2], [3, 10]]
- "{{ numbers[::-2] }}"
#= 2.11-2.22 [10, 2, 3]
- "{{ packages | zip_longest(ports, fillvalue=0) | list }}"
#= 2.11-2.22 [["nginx", 80], ["curl", 443], ["Git", 8080], ["vim", 0]]
- "{{ packages | select('match', '^[a-z]+$') | reject('search', 'x') | list }}"
#= 2.11-2.22 ["curl", "vim"]
- "{{ nothing | map('lower') | list }}"
#= 2.11-2.22 []
- "{{ nothing | list }}"
#= 2.11-2.22 fails
- "{{ app | list }}"
#= 2.11-2.22 ["s", "h", "o", "p"]
- "{{ nothing | join(',') }}"
#= 2.11-2.22 fails
- "{{ [1, nothing, tls] | join('-') }}"
#= 2.11-2.22 "1-None-True"
- "{{ csv.split(',') | map('trim') | select | list }}"
#= 2.11-2.22 ["a", "b", "c", "d"]
- "{{ csv | split(',', 1) }}"
#= 2.11-2.22 ["a", " b,c ,,d"]
- "{{ [lines.splitlines(), lines.split(), lines.split('\n')] }}"
#= 2.11-2.22 [["one", "two", "", "four"], ["one", "two", "four"], ["one", "two", "", "four", ""]]
- '{{ lines.split("\n") | length }}'
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{{ path | basename | splitext | first }}"
#= 2.11-2.22 "shop"
- "{{ path | dirname | basename }}"
#= 2.11-2.22 "sites-available"
- "{{ ['.bashrc', 'a.tar.gz', 'a.', '..a', 'a.b/c'] | map('splitext') | map('last') | list }}"
#= 2.11-2.22 ["", ".gz", ".", "", ""]
- "{{ ['/etc', app, 'x.conf'] | path_join }}"
#= 2.11-2.22 "/etc/shop/x.conf"
- "{{ url | urlsplit('hostname') }}"
#= 2.11-2.22 "example.org"
- "{{ url.split('/') | last }}"
#= 2.11-2.22 "b.tar.gz?x=1"
- "{{ path.rsplit('/', 1)[0] }}"
#= 2.11-2.22 "/etc/nginx/sites-available"
- "{{ path.startswith(('/etc', '/opt')) }}"
#= 2.11-2.22 true
- "{{ path.startswith(['/etc']) }}"
#= 2.11-2.22 fails
- "{{ path.strip('/').replace('/', '-') }}"
#= 2.11-2.22 "etc-nginx-sites-available-shop.conf"
- "{{ 'hello big-world x_y' | title }}"
#= 2.11-2.22 "Hello Big-World X_y"
- "{{ port | replace('80', '90') }}"
#= 2.11-2.22 "9090"
- "{{ tls | lower }}"
#= 2.11-2.22 "true"
- "{{ nothing | lower }}"
#= 2.11-2.22 "none"
- "{{ port | length }}"
#= 2.11-2.22 fails
- "{{ lines | indent(2) }}"
#= 2.11-2.22 "one\n  two\n\n  four\n"
- "{{ lines | indent(width=2, first=true, blank=true) }}"
#= 2.11-2.22 "  one\n  two\n  \n  four\n  "
- "{{ lines | trim | quote }}"
#= 2.11-2.22 "'one\ntwo\n\nfour'"
- "{{ app | b64encode | b64decode }}"
#= 2.11-2.22 "shop"
- "{{ app | hash('sha1') }}"
#= 2.11-2.22 "5042d146667518a1a5017644946b8650aafca44c"
- "{{ '%s:%d' | format(app, port) }}"
#= 2.11-2.22 "shop:8080"
- "{{ '%d' | format(port_text) }}"
#= 2.11-2.22 fails
- "{{ '%04o' % mode }}"
#= 2.11-2.22 "0644"
- "{{ '%-6s|%5.1f%%' % (app, ratio) }}"
#= 2.11-2.22 "shop  |  0.8%"
- "{{ '%05s' % port }}"
#= 2.11-2.22 " 8080"
- "{{ '%(a)s' % base }}"
#= 2.11-2.22 "1"
- "{{ '%s' % ports }}"
#= 2.11-2.18 [80, 443, 8080]
#= 2.19-2.22 "[80, 443, 8080]"
- "{{ '{}-{}'.format(app, port) }}"
#= 2.11-2.22 "shop-8080"
- "{{ '{n}:{0:02d}'.format(3, n=app) }}"
#= 2.11-2.22 "shop:03"
- "{{ '{:d}'.format(ratio) }}"
#= 2.11-2.22 fails
- "{{ json_text | from_json }}"
#= 2.11-2.22 {"items": [{"name": "a", "ready": true}, {"name": "b", "ready": false}], "count": 2}
- "{{ (json_text | from_json)['items'] | selectattr('ready') | map(attribute='name') | list }}"
#= 2.11-2.22 ["a"]
- "{{ (json_text | from_json).count }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ empty | from_json }}"
#= 2.11-2.22 fails
- "{{ [empty | from_yaml, 'a: [1, yes]' | from_yaml, '1.10' | from_yaml] }}"
#= 2.11-2.22 [null, {"a": [1, true]}, 1.1]
- "{{ sites | to_nice_json(indent=2) }}"
#= 2.11-2.22 "{\n  \"blog\": {\n    \"aliases\": [],\n    \"port\": 8080,\n    \"tls\": false\n  },\n  \"shop\": {\n    \"aliases\": [\n      \"www\",\n      \"store\"\n    ],\n    \"port\": 80,\n    \"tls\": true\n  }\n}"
- "{{ by_number | to_json }}"
#= 2.11-2.22 "{\"1\": \"one\", \"2\": \"two\"}"
- "{{ ['é', 1.0, 1e20] | to_json }}"
#= 2.11-2.22 "[\"\\u00e9\", 1.0, 1e+20]"
- "{{ sites | to_nice_yaml }}"
#= 2.11-2.22 "blog:\n    aliases: []\n    port: 8080\n    tls: false\nshop:\n    aliases:\n    - www\n    - store\n    port: 80\n    tls: true\n"
- "{{ [port | type_debug, ports | type_debug, sites | type_debug, nothing | type_debug, ratio | type_debug] }}"
#= 2.11-2.22 ["int", "list", "dict", "NoneType", "float"]
- "{{ unsafe_text }}"
#= 2.11-2.22 "{{ not rendered }}"
- "{{ '{{' }} x {{ '}}' }}"
#= 2.11-2.22 "{{ x }}"
- "{% raw %}{{ .Name }}{% endraw %}"
#= 2.11-2.22 "{{ .Name }}"
- "{{ mounts | selectattr('mount', 'eq', '/') | map(attribute='size_available') | first > 2 * 1024 ** 3 }}"
#= 2.11-2.22 true
- "{{ '1G' | human_to_bytes }}"
#= 2.11-2.18 "1073741824"
#= 2.19-2.22 1073741824
- "{{ app | no_such_filter }}"
#= 2.11-2.22 fails
- "{{ 'a' if tls else app | no_such_filter }}"
#= 2.11-2.13 "a"
#= 2.14-2.18 fails
#= 2.19-2.22 "a"
- "{{ app | lower(1) }}"
#= 2.11-2.22 fails
- "{{ app | default }}"
#= 2.11-2.22 "shop"
- "{{ app is defined | ternary('a', 'b') }}"
#= 2.11-2.22 "a"
- "{{ not tls | ternary(0, 1) }}"
#= 2.11-2.22 true
- "{{ port is divisibleby 2 }}"
#= 2.11-2.22 true
- "{{ 'vim' is in packages }}"
#= 2.11-2.22 true
- "{{ 'a' 'b' }}"
#= 2.11-2.22 "ab"
- "{{ +port }}"
#= 2.11-2.18 "8080"
#= 2.19-2.22 8080
- "{{ 1, 2 }}"
#= 2.11-2.18 "(1, 2)"
#= 2.19-2.22 [1, 2]
- "{{ ports.0 + ports.1 }}"
#= 2.11-2.18 "523"
#= 2.19-2.22 523
- "{{ nested.1.1.0 }}"
#= 2.11-2.18 "3"
#= 2.19-2.22 3
- "{{ app"
#= 2.11-2.22 fails
- >-
  {% for host in groups['etcd'] -%}
  https://{{ hostvars[host]['address'] }}:2379{% if not loop.last %},{% endif %}
  {%- endfor %}
#= 2.11-2.22 "https://10.0.0.11:2379,https://10.0.1.21:2379"
- |-
  {% for host in groups['etcd'] %}
  etcd{{ loop.index }}={{ hostvars[host].address }}{{ loop.last | ternary('', ',') }}
  {% endfor %}
#= 2.11-2.22 "etcd1=10.0.0.11,\netcd2=10.0.1.21\n"
- |
  {% set result = [] %}
  {% for user in users if user.state | d('present') != 'absent' %}
  {%   set _ = result.append(user.name) %}
  {% endfor %}
  {{ result }}
#= 2.11-2.22 ["alice", "carol"]
- >-
  {%- set result = {} -%}
  {%- for name, site in sites.items() -%}
  {{- result.update({name: site.port}) -}}
  {%- endfor -%}
  {{ result }}
#= 2.11-2.22 {"shop": 80, "blog": 8080}
- |
  {% set result = [] %}
  {% for p in ports %}
  {% if result.append(p + 1) %}{% endif %}
  {% endfor %}
  {{ result | to_json }}
#= 2.11-2.12 [81, 444, 8081]
#= 2.13-2.22 "[81, 444, 8081]\n"
- |
  {% set ns = namespace(total=0, found=false) %}
  {% for m in mounts %}
  {% set ns.total = ns.total + m.size_available %}
  {% endfor %}
  {{ ns.total }}
#= 2.11-2.18 "6442450944\n"
#= 2.19-2.22 6442450944
- |
  {% set found = false %}
  {% for p in ports %}{% set found = true %}{% endfor %}
  {{ found }}
#= 2.11-2.12 "False\n"
#= 2.13-2.22 false
- "{% set l = [] %}{% do l.append(1) %}{{ l }}"
#= 2.11-2.22 fails
- "{% for p in ports %}{% if p > 80 %}{% break %}{% endif %}{{ p }}{% endfor %}"
#= 2.11-2.22 fails
- "{% for p in no_items %}x{% else %}none{% endfor %}"
#= 2.11-2.22 "none"
- "{% for p in nothing %}x{% endfor %}"
#= 2.11-2.22 fails
- "{% for p in [port] %}{{ p }}{% endfor %}"
#= 2.11-2.18 "8080"
#= 2.19-2.22 8080
- "{% for p in ports %}{{ p }}{% endfor %}"
#= 2.11-2.22 "804438080"
- "{% for p in ports %}{{ loop.cycle('a', 'b') }}{{ loop.depth }}{% endfor %}"
#= 2.11-2.22 "a1b1a1"
- "{% for a, b in packages %}{{ a }}{% endfor %}"
#= 2.11-2.22 fails
- "{% set a, b = version.split('.')[:2] %}{{ b }}"
#= 2.11-2.22 "28"
- "{% set text %}{{ port }}{% endset %}{{ [text] }}"
#= 2.11-2.18 ["8080"]
#= 2.19-2.22 [8080]
- "{% macro m(a, b=2) %}{{ a + b }}{% endmacro %}{{ [m(1)] }}"
#= 2.11-2.18 ["3"]
#= 2.19-2.22 [3]
- "{% macro m(a) %}[{{ a }}]{% endmacro %}{{ m(1) | length }}"
#= 2.11-2.12 "3"
#= 2.13-2.18 "1"
#= 2.19-2.22 3
- "{% filter upper %}{{ app }}{% endfilter %}"
#= 2.11-2.22 "SHOP"
- |
  {% if os_family == 'RedHat' %}
  httpd
  {% elif os_family == 'Debian' %}
  apache2
  {% endif %}
#= 2.11-2.22 "apache2\n"
- >
  {% if os_family == 'RedHat' %}httpd
  {% else %}apache2
  {% endif %}
#= 2.11-2.22 "apache2 \n"
- "#jinja2: lstrip_blocks: True\n  {% if tls %}\n  x\n  {% endif %}\n"
#= 2.11-2.22 "  x\n"
- "a\r\n{{ app }}\r\n"
#= 2.11-2.22 "a\nshop\n"
- {name: "{{ app }}", "{{ app }}": "{{ port }}", list: ["{{ tls }}", "{{ port + 1 }}"]}
#= 2.11-2.18 {"name": "shop", "{{ app }}": 8080, "list": [true, "8081"]}
#= 2.19-2.22 {"name": "shop", "{{ app }}": 8080, "list": [true, 8081]}
