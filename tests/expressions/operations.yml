# Expressions of the kinds that operators write in their own playbooks: deployments, users, limits and reports.

- when: env | lower is in ['prod', 'staging']
#= 2.11-2.22 true
- when: env not in 'production'
#= 2.11-2.22 false
- when: env is not eq 'prod'
#= 2.11-2.22 false
- when: app is defined and app | length
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: app != None and app != ''
#= 2.11-2.22 true
- when: app | string | length is gt 3
#= 2.11-2.22 true
- when: (port | string) in lines
#= 2.11-2.22 false
- when: port_text | int is between(1, 2)
#= 2.11-2.22 fails
- when: ratio * 100 >= 75
#= 2.11-2.22 true
- when: ratio > '0.5'
#= 2.11-2.22 fails
- when: nothing > 0
#= 2.11-2.22 fails
- when: nothing == ''
#= 2.11-2.22 false
- when: not nothing
#= 2.11-2.22 true
- when: empty | bool
#= 2.11-2.22 false
- when: no_keys == {} and no_items == []
#= 2.11-2.22 true
- when: no_keys | bool
#= 2.11-2.22 false
- when: packages | bool
#= 2.11-2.22 false
- when: tls | bool == yes_text | bool
#= 2.11-2.22 true
- when: tls and not debug_mode if env == 'prod' else false
#= 2.11-2.15 fails
#= 2.16 true
#= 2.17 fails
#= 2.18-2.22 true
- when: (tls if env == 'prod' else false)
#= 2.11-2.22 true
- when: True
#= 2.11-2.22 true
- when: "false"
#= 2.11-2.22 false
- when: "no"
#= 2.11-2.22 fails
- when: "yes"
#= 2.11-2.22 fails
- when: 0
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: tls = true
#= 2.11-2.22 fails
- when: tls && debug_mode
#= 2.11-2.22 fails
- when: "!tls"
#= 2.11-2.22 fails
- when: env == prod
#= 2.11-2.22 fails
- when: env is 'prod'
#= 2.11-2.22 fails
- when: port is 8080
#= 2.11-2.22 fails
- when: tls is True
#= 2.11-2.22 fails
- when: debug_mode is False
#= 2.11-2.22 fails
- when: nothing is None
#= 2.11-2.22 fails
- when: tls is not false
#= 2.11-2.22 true
- when: packages contains 'vim'
#= 2.11-2.22 fails
- when: "'vim' and 'zsh' in packages"
#= 2.11-2.22 false
- when: env == 'test' or 'prod'
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: command_result.stdout_lines[0] is search('nginx', ignorecase=True)
#= 2.11-2.22 true
- when: command_result.stdout_lines | length == 1 and command_result.stdout_lines.0 != ''
#= 2.11-2.22 true
- when: "'1.24' in command_result.stdout_lines"
#= 2.11-2.22 false
- when: command_result.rc is not in [0, 2]
#= 2.11-2.22 false
- when: command_result.rc == '0'
#= 2.11-2.22 false
- when: command_result | changed
#= 2.11-2.22 fails
- when: command_result is not failed and command_result is reachable
#= 2.11-2.22 true
- when: command_result.stdout | regex_search('apache')
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: command_result.stdout | regex_search('apache') == None
#= 2.11-2.22 true
- when: command_result.stdout | regex_search('nginx') is not none
#= 2.11-2.22 true
- when: command_result.stdout | regex_findall('\d+') | length == 3
#= 2.11-2.22 true
- when: command_result.stdout.split('/')[1] is version(version, 'lt')
#= 2.11-2.22 true
- when: skipped_result is success
#= 2.11-2.22 true
- when: skipped_result.rc | default(1) != 0
#= 2.11-2.22 true
- when: skipped_result is changed or loop_result is failed
#= 2.11-2.22 false
- when: loop_result.changed
#= 2.11-2.22 fails
- when: true in loop_result.results | map(attribute='changed')
#= 2.11-2.22 true
- when: loop_result.results | reject('skipped') | map(attribute='stat.exists') is all
#= 2.11-2.22 false
- when: loop_result.results | selectattr('skipped', 'undefined') | selectattr('stat.exists', 'false') | list != []
#= 2.11-2.22 true
- when: loop_result.results | selectattr('item', 'eq', 'b') | first is changed
#= 2.11-2.22 true
- when: stat_result.stat.size == 0 and stat_result.stat.isdir is sameas false
#= 2.11-2.22 true
- when: stat_result.stat.islnk is defined and stat_result.stat.islnk
#= 2.11-2.22 false
- when: stat_result.stat.mode | int(base=8) == mode
#= 2.11-2.22 true
- when: users | selectattr('name', 'eq', 'x')
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: users | map(attribute='name') is contains 'alice'
#= 2.11-2.22 true
- when: "'wheel' in users | map(attribute='groups') | flatten"
#= 2.11-2.22 true
- when: users[5] is defined
#= 2.11-2.22 false
- when: users[0].groups is subset(['wheel', 'dev', 'ops'])
#= 2.11-2.22 true
- when: users[0] is subset(['name'])
#= 2.11-2.22 false
- when: users is subset(users)
#= 2.11-2.22 fails
- when: users | length == users | unique | length
#= 2.11-2.22 true
- when: packages | sort == packages | reverse | sort
#= 2.11-2.22 true
- when: packages | symmetric_difference(packages) | length == 0
#= 2.11-2.22 true
- when: sites.keys() | list | sort == ['blog', 'shop']
#= 2.11-2.22 true
- when: 8080 in sites.values() | map(attribute='port')
#= 2.11-2.22 true
- when: "('blog', sites.blog) in sites.items()"
#= 2.11-2.22 true
- when: sites.values()
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: "['a'] in sites"
#= 2.11-2.22 fails
- when: version is version('1.28.3', '==') and '1.10' is version('1.9', '>')
#= 2.11-2.22 true
- when: "'1.0' is version('1.0.0', '==')"
#= 2.11-2.22 false
- when: "'1.0-beta' is version('1.0', '>')"
#= 2.11-2.22 true
- when: "'1.0a' is version('1.0.1', '<')"
#= 2.11-2.22 fails
- when: version is version('2', '=>')
#= 2.11-2.22 fails
- when: version > '1.9'
#= 2.11-2.22 false
- when: version | float > 1
#= 2.11-2.22 false
- when: url is url
#= 2.11-2.13 fails
#= 2.14-2.22 true
- when: url is match('https?://') and url is not search('\s')
#= 2.11-2.22 true
- when: path is match('^/etc/(?!apache)')
#= 2.11-2.22 true
- when: lines is search('four$')
#= 2.11-2.22 true
- when: "'é' is match('\\w')"
#= 2.11-2.22 true
- "{{ users | map(attribute='name') | map('title') | join(' & ') }}"
#= 2.11-2.22 "Alice & Bob & Carol"
- "{{ users | sort(attribute='name') | map(attribute='name') | list }}"
#= 2.11-2.22 ["alice", "Bob", "carol"]
- "{{ users | sort(attribute='name', case_sensitive=true) | map(attribute='name') | first }}"
#= 2.11-2.22 "Bob"
- "{{ users | sort(attribute='state') | length }}"
#= 2.11-2.22 fails
- "{{ (users | map(attribute='uid') | max) + 1 }}"
#= 2.11-2.18 "1003"
#= 2.19-2.22 1003
- "{{ users | map(attribute='admin', default=false) | select | list | length }}"
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{{ users | map(attribute='groups') | map('join', ',') | list }}"
#= 2.11-2.22 ["wheel,dev", "dev", ""]
- "{{ users | map(attribute='groups') | map('first') | list }}"
#= 2.11-2.12 "['wheel', 'dev', AnsibleUndefined]"
#= 2.13-2.22 fails
- "{{ users | map(attribute='groups.0') | select('defined') | list }}"
#= 2.11-2.22 ["wheel", "dev"]
- "{{ users | selectattr('groups', 'contains', 'dev') | map(attribute='name') | list }}"
#= 2.11-2.22 ["alice", "Bob"]
- "{{ users | selectattr('groups') | list | length }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ users | selectattr('shell', 'defined') | selectattr('shell', 'match', '.*zsh') | map(attribute='name') }}"
#= 2.11-2.22 ["alice"]
- "{{ users | selectattr('name', 'startswith', 'a') | list }}"
#= 2.11-2.22 fails
- "{{ users | map('name') | list }}"
#= 2.11-2.22 fails
- "{{ users | attr('name') }}"
#= 2.11-2.22 fails
- "{{ users.name }}"
#= 2.11-2.22 fails
- "{{ users[1]['keys'] | default([]) | length }}"
#= 2.11-2.22 fails
- "{{ users[1].get('keys', []) }}"
#= 2.11-2.22 []
- "{{ users[1].get('shell') }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "{{ users[1].get('shell') or '/bin/sh' }}"
#= 2.11-2.22 "/bin/sh"
- "{{ users[1].get('shell', default='x') }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "x"
- "{{ users | rekey_on_member('name') | list }}"
#= 2.11-2.22 ["alice", "Bob", "carol"]
- "{{ users | items2dict }}"
#= 2.11-2.22 fails
- "{{ users | first | dict2items | map(attribute='key') | list }}"
#= 2.11-2.22 ["name", "uid", "groups", "state", "shell", "keys"]
- "{{ users | subelements('groups') | map('first') | map(attribute='name') | unique | list }}"
#= 2.11-2.22 ["alice", "Bob"]
- "{{ users | subelements('shell', true) }}"
#= 2.11-2.22 fails
- "{{ users | subelements('name') }}"
#= 2.11-2.22 fails
- "{{ users | zip(packages) | map('last') | list }}"
#= 2.11-2.22 ["nginx", "curl", "Git"]
- "{{ packages | join }}"
#= 2.11-2.22 "nginxcurlGitvim"
- "{{ packages | join('\n') }}"
#= 2.11-2.22 "nginx\ncurl\nGit\nvim"
- '{{ packages | join("\n") }}'
#= 2.11-2.22 "nginx\\ncurl\\nGit\\nvim"
- |-
  {{ packages | join('\n') }}
#= 2.11-2.22 "nginx\\ncurl\\nGit\\nvim"
- |-
  {% set nl = '\n' %}{{ packages | join(nl) }}
#= 2.11-2.22 "nginx\ncurl\nGit\nvim"
- "{{ packages | min }}"
#= 2.11-2.22 "curl"
- "{{ packages | sum }}"
#= 2.11-2.22 fails
- "{{ packages | last | upper }}"
#= 2.11-2.22 "VIM"
- "{{ packages | upper }}"
#= 2.11-2.18 ["NGINX", "CURL", "GIT", "VIM"]
#= 2.19-2.22 "['NGINX', 'CURL', 'GIT', 'VIM']"
- "{{ packages | replace('vim', 'nano') }}"
#= 2.11-2.18 ["nginx", "curl", "Git", "nano"]
#= 2.19-2.22 "['nginx', 'curl', 'Git', 'nano']"
- "{{ packages | regex_replace('vim', 'nano') }}"
#= 2.11-2.18 ["nginx", "curl", "Git", "nano"]
#= 2.19-2.22 "['nginx', 'curl', 'Git', 'nano']"
- "{{ packages | trim }}"
#= 2.11-2.18 ["nginx", "curl", "Git", "vim"]
#= 2.19-2.22 "['nginx', 'curl', 'Git', 'vim']"
- "{{ packages | default([]) + [app] | unique }}"
#= 2.11-2.22 ["nginx", "curl", "Git", "vim", "shop"]
- "{{ packages | reject('in', extra_packages) | list }}"
#= 2.11-2.22 ["nginx", "curl", "Git"]
- "{{ packages | select('ne', 'vim') | first }}"
#= 2.11-2.22 "nginx"
- "{{ packages | map('length') | list }}"
#= 2.11-2.22 [5, 4, 3, 3]
- "{{ packages | map('format') | list }}"
#= 2.11-2.22 ["nginx", "curl", "Git", "vim"]
- "{{ ports | map('regex_replace', '^', 'p') | list }}"
#= 2.11-2.22 ["p80", "p443", "p8080"]
- "{{ ports | select('>', 100) | list }}"
#= 2.11-2.22 [443, 8080]
- "{{ ports | select('odd') | list }}"
#= 2.11-2.22 [443]
- "{{ ports * 2 }}"
#= 2.11-2.22 [80, 443, 8080, 80, 443, 8080]
- "{{ ports - [80] }}"
#= 2.11-2.22 fails
- "{{ ports[1:][0] }}"
#= 2.11-2.18 "443"
#= 2.19-2.22 443
- "{{ ports[-5:10] }}"
#= 2.11-2.22 [80, 443, 8080]
- "{{ ports['0'] | default('no') }}"
#= 2.11-2.22 "no"
- "{{ ports[port_text | int] | default('no') }}"
#= 2.11-2.22 "no"
- "{{ ports[:ratio] }}"
#= 2.11-2.22 fails
- "{{ ports.index(1) }}"
#= 2.11-2.22 fails
- "{{ ports | sum / ports | length }}"
#= 2.11-2.18 "2867.6666666666665"
#= 2.19-2.22 2867.6666666666665
- "{{ ports | unique(true) | reverse | first }}"
#= 2.11-2.18 "8080"
#= 2.19-2.22 8080
- "{{ ports | combinations(2) | list | length }}"
#= 2.11-2.18 "3"
#= 2.19-2.22 3
- "{{ [nothing, app] | select | first }}"
#= 2.11-2.22 "shop"
- "{{ [nothing, 'null', 'x'] | flatten }}"
#= 2.11-2.22 ["x"]
- "{{ [ports, ports] | flatten(levels=1) | length }}"
#= 2.11-2.18 "6"
#= 2.19-2.22 6
- "{{ [app] | flatten | join(',') }}"
#= 2.11-2.22 "shop"
- "{{ sites | first }}"
#= 2.11-2.22 "shop"
- "{{ sites | length }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ sites | sort }}"
#= 2.11-2.22 ["blog", "shop"]
- "{{ sites | join(',') }}"
#= 2.11-2.22 "shop,blog"
- "{{ sites | flatten }}"
#= 2.11-2.22 ["shop", "blog"]
- "{{ sites + base }}"
#= 2.11-2.22 fails
- "{{ sites | selectattr('port') | list }}"
#= 2.11-2.22 fails
- "{{ sites | dictsort(by='value') }}"
#= 2.11-2.22 fails
- "{{ arch_map | dictsort(false, 'value') | map('last') | list }}"
#= 2.11-2.22 ["amd64", "arm64"]
- "{{ sites | combine(sites, recursive=true) == sites }}"
#= 2.11-2.22 true
- "{{ base | combine({'b': nothing}, recursive=true) }}"
#= 2.11-2.22 {"a": 1, "b": null, "e": ["x"]}
- "{{ base | combine({'e': ['x', 'z']}, list_merge='prepend_rp') }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x", "z"]}
- "{{ base | combine({'e': []}, list_merge='keep') }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
- "{{ base | combine({'a': 2}, list_merge='wrong') }}"
#= 2.11-2.22 fails
- "{{ base | combine({'a': 2}, deep=true) }}"
#= 2.11-2.22 fails
- "{{ {} | combine({'z': 1}, base) | list }}"
#= 2.11-2.22 ["z", "a", "b", "e"]
- "{{ base | combine(override, true) }}"
#= 2.11-2.22 fails
- "{{ base | dict2items(key_name='k', value_name='v') | first }}"
#= 2.11-2.22 {"k": "a", "v": 1}
- "{{ base | tojson }}x"
#= 2.11-2.22 "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}x"
- "{{ base | to_json(indent=2) }}"
#= 2.11-2.22 "{\n  \"a\": 1,\n  \"b\": {\n    \"c\": 2,\n    \"d\": [\n      1,\n      2\n    ]\n  },\n  \"e\": [\n    \"x\"\n  ]\n}"
- "{{ base | to_json | from_json == base }}"
#= 2.11-2.22 true
- "{{ base | from_json }}"
#= 2.11-2.22 fails
- "{{ base | from_yaml }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
- "{{ base | string | from_yaml }}"
#= 2.11-2.22 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
- "{{ base.b | to_yaml | trim }}"
#= 2.11-2.22 "c: 2\nd: [1, 2]"
- "{{ 'NaN' | from_json | string }}"
#= 2.11-2.12 "nan"
#= 2.13-2.18 fails
#= 2.19-2.22 "nan"
- "{{ '12345678901234567890' | from_json | string }}"
#= 2.11-2.22 "12345678901234567890"
- "{{ 'a: 2024-01-31' | from_yaml | dict2items | map(attribute='value') | first is string }}"
#= 2.11-2.22 false
- "{{ 'a: b: c' | from_yaml }}"
#= 2.11-2.22 fails
- "{{ nothing | from_yaml }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "{{ nothing | to_json }}"
#= 2.11-2.22 "null"
- "{{ nothing | string }}"
#= 2.11-2.22 "None"
- "{{ nothing | trim }}"
#= 2.11-2.22 "None"
- "{{ nothing | quote }}"
#= 2.11-2.22 "''"
- "{{ nothing | basename }}"
#= 2.11-2.22 fails
- "{{ nothing | regex_replace('N', 'n') }}"
#= 2.11-2.22 "none"
- "{{ nothing | b64encode }}"
#= 2.11-2.22 "Tm9uZQ=="
- "{{ port | b64encode }}"
#= 2.11-2.22 "ODA4MA=="
- "{{ port | split('0') }}"
#= 2.11-2.22 fails
- "{{ port | indent(2) }}"
#= 2.11-2.22 fails
- "{{ port | wordcount }}"
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{{ port_text | round }}"
#= 2.11-2.22 fails
- "{{ port_text | abs }}"
#= 2.11-2.22 fails
- "{{ port | float }}"
#= 2.11-2.18 "8080.0"
#= 2.19-2.22 8080.0
- "{{ port_text / 2 }}"
#= 2.11-2.22 fails
- "{{ port % 1000 // 10 }}"
#= 2.11-2.18 "8"
#= 2.19-2.22 8
- "{{ port / 0 }}"
#= 2.11-2.22 fails
- "{{ ratio | round(1, 'floor') }}"
#= 2.11-2.18 "0.7"
#= 2.19-2.22 0.7
- "{{ 2.675 | round(2) }}"
#= 2.11-2.18 "2.67"
#= 2.19-2.22 2.67
- "{{ '1,000' | int }}"
#= 2.11-2.18 "0"
#= 2.19-2.22 0
- "{{ '1.5G' | float }}"
#= 2.11-2.18 "0.0"
#= 2.19-2.22 0.0
- "{{ 'inf' | int }}"
#= 2.11-2.18 "0"
#= 2.19-2.22 0
- "{{ 10 ** 20 }}"
#= 2.11-2.18 "100000000000000000000"
#= 2.19-2.22 100000000000000000000
- "{{ 1e16 }}"
#= 2.11-2.18 "1e+16"
#= 2.19-2.22 1e+16
- "{{ 5.5 % 2 }}"
#= 2.11-2.18 "1.5"
#= 2.19-2.22 1.5
- "{{ tls + 1 }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ csv | replace(' ', '') | split(',') }}"
#= 2.11-2.22 ["a", "b", "c", "", "d"]
- "{{ csv.split(', ') | length }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ empty.split(',') }}"
#= 2.11-2.22 [""]
- "{{ empty | split }}"
#= 2.11-2.22 []
- "{{ csv | regex_replace('\\s*,\\s*', ';') }}"
#= 2.11-2.22 "a;b;c;;d"
- "{{ csv | regex_replace(',', ';', count=1) }}"
#= 2.11-2.16 fails
#= 2.17-2.22 "a; b,c ,,d"
- "{{ csv | regex_replace('[^\\w]+', '_') | upper }}"
#= 2.11-2.22 "A_B_C_D"
- "{{ lines | regex_replace('^', '# ', multiline=true) }}"
#= 2.11-2.22 "# one\n# two\n# \n# four\n# "
- "{{ lines | regex_replace('\n$', '') }}"
#= 2.11-2.22 "one\ntwo\n\nfour"
- "{{ lines | regex_findall('(?m)^(\\w)(\\w+)$') | map('join', '-') | list }}"
#= 2.11-2.22 ["o-ne", "t-wo", "f-our"]
- "{{ path | regex_replace('\\\\', '/') }}"
#= 2.11-2.22 "/etc/nginx/sites-available/shop.conf"
- "{{ path | regex_replace('(\\w+)\\.conf', '\\1\\\\x') }}"
#= 2.11-2.22 "/etc/nginx/sites-available/shop\\x"
- "{{ path | regex_replace('conf', '\\g<name>') }}"
#= 2.11-2.22 fails
- "{{ path | regex_search('[[:alpha:]]+') }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "{{ path | regex_search('(?P<n>\\w+)\\.conf', '\\g<n>') }}"
#= 2.11-2.22 ["shop"]
- "{{ path | regex_search('(etc)', '\\2') }}"
#= 2.11-2.22 fails
- "{{ path.split('/')[-2:] | path_join }}"
#= 2.11-2.22 "sites-available/shop.conf"
- "{{ (path | splitext)[0] }}"
#= 2.11-2.22 "/etc/nginx/sites-available/shop"
- "{{ path | replace('/', '_', 2) }}"
#= 2.11-2.22 "_etc_nginx/sites-available/shop.conf"
- "{{ path.removesuffix('.conf') }}"
#= 2.11-2.22 "/etc/nginx/sites-available/shop"
- "{{ lines | indent }}"
#= 2.11-2.22 "one\n    two\n\n    four\n"
- "{{ 'a\r\nb\u000bc'.splitlines() }}"
#= 2.11-2.22 ["a", "b", "c"]
- "{{ lines | center(3) }}"
#= 2.11-2.22 "one\ntwo\n\nfour\n"
- "{{ \"they're\" | title }}"
#= 2.11-2.22 "They're"
- "{{ \"they're\".title() }}"
#= 2.11-2.22 "They'Re"
- "{{ '%s%%' | format(port) }}"
#= 2.11-2.22 "8080%"
- "{{ '%(n)s-%(p)d' | format(n=app, p=port) }}"
#= 2.11-2.22 "shop-8080"
- "{{ '{}' | format(app) }}"
#= 2.11-2.22 fails
- "{{ '{} {}'.format(app) }}"
#= 2.11-2.22 fails
- "{{ '%5s|%-5d|%+d' % (app, 1, 2) }}"
#= 2.11-2.22 " shop|1    |+2"
- "{{ '%d' % ratio }}"
#= 2.11-2.22 "0"
- "{{ '%s' % nothing }}"
#= 2.11-2.22 "None"
- "{{ '{:.2f}'.format(port) }}"
#= 2.11-2.22 "8080.00"
- "{{ '{:.2}'.format(ratio) }}"
#= 2.11-2.22 "0.75"
- "{{ '{:s}'.format(port) }}"
#= 2.11-2.22 fails
- "{{ '{:05}'.format(app) }}"
#= 2.11 fails
#= 2.12-2.22 "shop0"
- "{{ hostvars.db1.primary }}"
#= 2.11-2.22 "true"
- "{{ hostvars.db1.group_names }}"
#= 2.11-2.22 ["cluster", "db", "etcd"]
- "{{ hostvars.web2.app | default('unset') }}"
#= 2.11-2.22 "unset"
- "{{ groups.ungrouped }}"
#= 2.11-2.22 []
- "{{ groups.all }}"
#= 2.11-2.22 ["web1", "db1", "web2"]
- "{{ groups.cluster }}"
#= 2.11-2.22 ["web1", "web2", "db1"]
- "{{ groups | list | sort }}"
#= 2.11-2.22 ["all", "cluster", "db", "etcd", "spare", "ungrouped", "web"]
- "{{ ansible_play_batch }}"
#= 2.11-2.22 ["web1"]
- "{{ play_hosts | length }}"
#= 2.11-2.18 "1"
#= 2.19-2.22 1
- "{{ lookup('inventory_hostnames', 'web:&etcd') }}"
#= 2.11-2.22 "web1"
- "{{ lookup('no_such_lookup', 'a') }}"
#= 2.11-2.22 fails
- "{{ lookup('file', 'key.pub', 'data.json') }}"
#= 2.11-2.22 "ssh-ed25519 AAAA deploy,{\"a\": [1, true, null]}"
- "{{ lookup('vars', 'ports') | first }}"
#= 2.11-2.18 "80"
#= 2.19-2.22 80
- "{{ query('vars', 'ports', 'app') }}"
#= 2.11-2.22 [[80, 443, 8080], "shop"]
- "{{ lookup('dict', no_keys) }}"
#= 2.11-2.22 []
- "{{ query('dict', [sites]) }}"
#= 2.11-2.22 fails
- "{{ query('list', ports) }}"
#= 2.11-2.22 [[80, 443, 8080]]
- "{{ query('nested', [], ports) }}"
#= 2.11-2.22 []
- "{{ query('sequence', 'start=3 end=1 stride=-1') }}"
#= 2.11-2.22 ["3", "2", "1"]
- "{{ query('sequence', 'start=0x0a end=0x0b format=%x') }}"
#= 2.11-2.16 ["a", "b"]
#= 2.17-2.22 fails
- |
  {% for m in mounts if 'noexec' not in m.options.split(',') %}
  {{ m.mount }} {{ (m.size_available / 1024 / 1024 / 1024) | round(2) }} GB
  {% endfor %}
#= 2.11-2.22 "/ 5.0 GB\n"
- |
  {% for name, site in sites.items() %}
  server {
    listen {{ site.port }}{{ ' ssl' if site.tls }};
    {% for alias in site.aliases -%}
    server_name {{ alias }};
    {% endfor %}
  }
  {% endfor %}
#= 2.11-2.22 "server {\n  listen 80 ssl;\n  server_name www;\n  server_name store;\n  }\nserver {\n  listen 8080;\n  }\n"
- |
  {% for name, site in sites %}
  {{ name }}
  {% endfor %}
#= 2.11-2.22 fails
- |+
  {% if tls -%}
  a
  {%- endif %}

  b
#= 2.11-2.22 "a\nb\n"
- >-
  {% set l = [] %}
  {% for p in ports %}{{ l.append(p) }}{% endfor %}
  {{ l }}
#= 2.11-2.22 "  [80, 443, 8080]"
- >-
  {% set l = [] -%}
  {% for u in users -%}
  {% set _ = u.update({'seen': true}) -%}
  {% set _ = l.append(u.seen) -%}
  {% endfor -%}
  {{ l }}
#= 2.11-2.22 [true, true, true]
- "{% set n = 0 %}{% for p in ports %}{% set n = n + 1 %}{{ n }}{% endfor %}-{{ n }}"
#= 2.11-2.22 "111-0"
- "{% set d = {'a': 1} %}{% set d.a = 2 %}{{ d }}"
#= 2.11-2.22 fails
- "{% set l = [1] %}{% for i in l %}{% if i < 3 %}{% set _ = l.append(i + 1) %}{% endif %}{% endfor %}{{ l }}"
#= 2.11-2.22 [1, 2, 3]
- "{% set d = {} %}{% set _ = d.update([('a', 1)], b=2) %}{{ d }}"
#= 2.11-2.22 {"a": 1, "b": 2}
- "{% set port = port + 1 %}{{ port }}"
#= 2.11-2.18 "8081"
#= 2.19-2.22 8081
- "{% for p in ports | reverse %}{{ loop.revindex0 }}{% endfor %}"
#= 2.11-2.22 "210"
- "{% for k in sites | sort(reverse=true) %}{{ k[0] }}{% endfor %}"
#= 2.11-2.22 "sb"
- "{% for x in nested recursive %}{{ x }}{% endfor %}"
#= 2.11-2.22 "1[2, [3, None]][]x"
- "{% if ports | length > 1 %}s{% endif %}{% else %}"
#= 2.11-2.22 fails
- "{% if not missing is defined %}unset{% endif %}"
#= 2.11-2.22 "unset"
- "{% if tls: %}on{% endif %}"
#= 2.11-2.22 "on"
- "{% for p in ports: %}{{ p }}{% endfor %}"
#= 2.11-2.22 "804438080"
- "{% include 'templates/name.j2' %}"
#= 2.11-2.22 "shop"
- "{{ }}"
#= 2.11-2.22 fails
- "{{ app | }}"
#= 2.11-2.22 fails
- "{{ app-name }}"
#= 2.11-2.22 fails
- "{{ {{ app }} }}"
#= 2.11-2.22 fails
- "{{ 010 }}"
#= 2.11-2.22 fails
- "{{ 1. }}"
#= 2.11-2.22 fails
- "{{ ports[0,1] | default('no') }}"
#= 2.11-2.22 "no"
- "{{ none.x | default(true and false) }}"
#= 2.11-2.22 false
