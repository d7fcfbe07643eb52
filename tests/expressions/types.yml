# The type of a template's result: block scalars, text that spells data, tuples, ranges, sets and dates.

- >
  {{ tls }}
#= 2.11-2.22 true
- >
  {{ env == 'prod' }}
#= 2.11-2.12 "True\n"
#= 2.13-2.22 true
- |
  {{ env == 'test' }}
#= 2.11-2.12 "False\n"
#= 2.13-2.22 false
- >
  {{ port }}
#= 2.11-2.22 8080
- >
  {{ port + 1 }}
#= 2.11-2.18 "8081\n"
#= 2.19-2.22 8081
- >
  {{ ratio }}
#= 2.11-2.22 0.75
- >
  {{ nothing }}
#= 2.11-2.22 null
- >
  {{ none if tls else 1 }}
#= 2.11-2.18 "\n"
#= 2.19-2.22 null
- >
  {{ app }}
#= 2.11-2.22 "shop\n"
- >
  {{ lines }}
#= 2.11-2.22 "one\ntwo\n\nfour\n"
- >
  {{ empty }}
#= 2.11-2.22 "\n"
- >
  {{ packages }}
#= 2.11-2.22 ["nginx", "curl", "Git", "vim"]
- |
  {{ sites }}
#= 2.11-2.22 {"shop": {"port": 80, "tls": true, "aliases": ["www", "store"]}, "blog": {"port": 8080, "tls": false, "aliases": []}}
- >
  {{ base | to_json }}
#= 2.11-2.22 "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}\n"
- "{{ ports }}\n\n"
#= 2.11-2.18 [80, 443, 8080]
#= 2.19-2.22 "[80, 443, 8080]\n\n"
- "{{ tls }}\n\n"
#= 2.11-2.22 "True\n\n"
- "{{ app }}\n\n"
#= 2.11-2.22 "shop\n\n"
- "{{ ports }} "
#= 2.11-2.18 [80, 443, 8080]
#= 2.19-2.22 "[80, 443, 8080] "
- " {{ ports }}"
#= 2.11-2.22 " [80, 443, 8080]"
- "\n{{ ports }}"
#= 2.11-2.22 "\n[80, 443, 8080]"
- "{{ tls }} "
#= 2.11-2.22 "True "
- |
  {% if tls %}
  {{ ports }}
  {% endif %}
#= 2.11-2.18 [80, 443, 8080]
#= 2.19-2.22 "[80, 443, 8080]\n"
- |
  {% if tls %}
  True
  {% endif %}
#= 2.11-2.22 "True\n"
- |
  {% if tls %}True{% endif %}
#= 2.11-2.12 "True\n"
#= 2.13-2.18 true
#= 2.19-2.22 "True\n"
- |
  {% if debug_mode %}x{% endif %}
#= 2.11-2.18 "\n"
#= 2.19-2.22 null
- "{% if debug_mode %}x{% endif %}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- |
  {% set a = ports | first %}
  {{ a }}
#= 2.11-2.18 "80\n"
#= 2.19-2.22 80
- |
  {# a comment #}
  {{ tls }}
#= 2.11-2.12 "True\n"
#= 2.13-2.22 true
- >
  {% set a = ports | first %}
  {{ [a] }}
#= 2.11-2.22 " [80]\n"
- >
  {%- set a = ports | first -%}
  {{ [a] }}
#= 2.11-2.22 [80]
- "{{ [folded_flag, folded_off, folded_list, folded_number, folded_sum, folded_text, literal_map] }}"
#= 2.11-2.12 ["True\n", "False\n", ["nginx", "curl", "Git", "vim", "jq"], 8080, "8081\n", "shop\n", {"port": 80, "tls": true, "aliases": ["www", "store"]}]
#= 2.13-2.18 [true, false, ["nginx", "curl", "Git", "vim", "jq"], 8080, "8081\n", "shop\n", {"port": 80, "tls": true, "aliases": ["www", "store"]}]
#= 2.19-2.22 [true, false, ["nginx", "curl", "Git", "vim", "jq"], 8080, 8081, "shop\n", {"port": 80, "tls": true, "aliases": ["www", "store"]}]
- "{{ [folded_flag | bool, folded_off | bool, branch_flag | bool, branch_bool] }}"
#= 2.11-2.12 [false, false, true, true]
#= 2.13-2.22 [true, false, true, true]
- when: folded_flag
#= 2.11-2.22 true
- when: folded_off
#= 2.11-2.12 true
#= 2.13-2.22 false
- when: folded_off | bool
#= 2.11-2.22 false
- when: folded_text == 'shop'
#= 2.11-2.22 false
- when: "'jq' in folded_list"
#= 2.11-2.22 true
- when: branch_flag
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: >
    {{ env == 'test' }}
#= 2.11-2.22 false
- when: >
    env == 'prod' and
    port > 80
#= 2.11-2.22 true
- when: "{{ folded_off }}"
#= 2.11-2.22 false
- when: "{{ debug_mode }} "
#= 2.11-2.22 false
- when: "{{ port }} == 8080"
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: "'{{ env }}' == 'prod'"
#= 2.11-2.22 true
- when: "{{ tls }} and {{ debug_mode }}"
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: "{{ tls_word }}"
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: "{{ empty }}"
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: "{{ no_items }}"
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: "{{ nothing }}"
#= 2.11-2.18 false
#= 2.19-2.22 fails
- when: "{{ app }}"
#= 2.11-2.22 fails
- when: "{{ port }}"
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: app
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: no_text
#= 2.11-2.18 true
#= 2.19-2.22 fails
- when: tls_word
#= 2.11-2.18 true
#= 2.19-2.22 fails
- "{{ same_port }}"
#= 2.11-2.18 "8080"
#= 2.19-2.22 8080
- "{{ [same_port, same_port_again, next_port, same_nothing, is_prod, tls_word] }}"
#= 2.11-2.18 [8080, "8080", "8081", null, true, "true"]
#= 2.19-2.22 [8080, 8080, 8081, null, true, "true"]
- "{{ (port) }}"
#= 2.11-2.18 "8080"
#= 2.19-2.22 8080
- "{{- port -}}"
#= 2.11-2.18 "8080"
#= 2.19-2.22 8080
- "{{ sites.shop.port }}"
#= 2.11-2.18 "80"
#= 2.19-2.22 80
- "{{ nothing }}"
#= 2.11-2.22 null
- "{{ same_nothing }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "a{{ nothing }}b"
#= 2.11-2.22 "ab"
- "{{ nothing }}{{ ports }}"
#= 2.11-2.22 [80, 443, 8080]
- "{{ nothing }}{{ nothing }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "{{ empty }}{{ ports }}"
#= 2.11-2.18 [80, 443, 8080]
#= 2.19-2.22 "[80, 443, 8080]"
- "{{ 'a' ~ nothing }}"
#= 2.11-2.22 "aNone"
- "{ 'tls': {{ tls | lower }}, 'x': null }"
#= 2.11-2.18 {"tls": true, "x": null}
#= 2.19-2.22 "{ 'tls': true, 'x': null }"
- "[{{ port }}, true, false]"
#= 2.11-2.18 [8080, true, false]
#= 2.19-2.22 "[8080, true, false]"
- "[{{ app }}]"
#= 2.11-2.22 "[shop]"
- "[{{ port }}]"
#= 2.11-2.18 [8080]
#= 2.19-2.22 "[8080]"
- "[{{ port }}]:80"
#= 2.11-2.22 "[8080]:80"
- "[{{ port }} + 1]"
#= 2.11-2.12 [8081]
#= 2.13-2.22 "[8080 + 1]"
- "[-{{ port }}, +1, 1e3, 0x10, 1_000]"
#= 2.11-2.12 "[-8080, +1, 1e3, 0x10, 1_000]"
#= 2.13-2.18 [-8080, 1, 1000.0, 16, 1000]
#= 2.19-2.22 "[-8080, +1, 1e3, 0x10, 1_000]"
- "['{{ app }}' 'x']"
#= 2.11-2.18 ["shopx"]
#= 2.19-2.22 "['shop' 'x']"
- "['{{ app }}'], 1"
#= 2.11-2.18 [["shop"], 1]
#= 2.19-2.22 "['shop'], 1"
- "[{{ port }}] # note"
#= 2.11-2.18 [8080]
#= 2.19-2.22 "[8080] # note"
- "[{{ port }}, # note\n 1]"
#= 2.11-2.18 [8080, 1]
#= 2.19-2.22 "[8080, # note\n 1]"
- "[{{ port }}]\n[1]"
#= 2.11-2.22 "[8080]\n[1]"
- "{ {{ port }} }"
#= 2.11-2.18 [8080]
#= 2.19-2.22 "{ 8080 }"
- "[{% for p in ports %}{{ p }},{% endfor %}]"
#= 2.11-2.18 [80, 443, 8080]
#= 2.19-2.22 "[80,443,8080,]"
- "[{% for p in packages %}'{{ p }}'{{ ',' if not loop.last }}{% endfor %}]"
#= 2.11-2.18 ["nginx", "curl", "Git", "vim"]
#= 2.19-2.22 "['nginx','curl','Git','vim']"
- "{{ '[1, 2]' }}"
#= 2.11-2.18 [1, 2]
#= 2.19-2.22 "[1, 2]"
- "{{ 'True' }}"
#= 2.11-2.18 true
#= 2.19-2.22 "True"
- "{{ 'true' }}"
#= 2.11-2.22 "true"
- "{{ json_text }}"
#= 2.11-2.18 {"items": [{"name": "a", "ready": true}, {"name": "b", "ready": false}], "count": 2}
#= 2.19-2.22 "{\"items\": [{\"name\": \"a\", \"ready\": true}, {\"name\": \"b\", \"ready\": false}], \"count\": 2}"
- "{{ json_text | string }}"
#= 2.11-2.22 "{\"items\": [{\"name\": \"a\", \"ready\": true}, {\"name\": \"b\", \"ready\": false}], \"count\": 2}"
- "{{ json_text | string | trim }}"
#= 2.11-2.18 {"items": [{"name": "a", "ready": true}, {"name": "b", "ready": false}], "count": 2}
#= 2.19-2.22 "{\"items\": [{\"name\": \"a\", \"ready\": true}, {\"name\": \"b\", \"ready\": false}], \"count\": 2}"
- "{{ json_text | string | default('') }}"
#= 2.11-2.12 {"items": [{"name": "a", "ready": true}, {"name": "b", "ready": false}], "count": 2}
#= 2.13-2.22 "{\"items\": [{\"name\": \"a\", \"ready\": true}, {\"name\": \"b\", \"ready\": false}], \"count\": 2}"
- "{{ base | to_json }}"
#= 2.11-2.22 "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}"
- "{{ base | ansible.builtin.to_json }}"
#= 2.11-2.12 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
#= 2.13 "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}"
#= 2.14-2.18 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
#= 2.19-2.22 "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}"
- "{{ base | tojson }}"
#= 2.11-2.18 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
#= 2.19-2.22 "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}"
- "{{ base | to_json if tls else '' }}"
#= 2.11-2.12 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
#= 2.13-2.22 "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}"
- "{% if tls %}{{ base | to_json }}{% endif %}"
#= 2.11-2.22 "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}"
- "[{{ base | to_json }}]"
#= 2.11-2.12 "[{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}]"
#= 2.13-2.18 [{"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}]
#= 2.19-2.22 "[{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}]"
- "{{ base_json }}"
#= 2.11-2.12 {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}
#= 2.13-2.22 "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}"
- "{{ [base_json, base_json_again] }}"
#= 2.11-2.12 ["{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}", {"a": 1, "b": {"c": 2, "d": [1, 2]}, "e": ["x"]}]
#= 2.13-2.22 ["{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}", "{\"a\": 1, \"b\": {\"c\": 2, \"d\": [1, 2]}, \"e\": [\"x\"]}"]
- "{{ tls | string }}"
#= 2.11-2.22 "True"
- "{{ ports | string }}"
#= 2.11-2.22 "[80, 443, 8080]"
- "{{ (1, 2) }}"
#= 2.11-2.18 "(1, 2)"
#= 2.19-2.22 [1, 2]
- "{{ [(1, 2)] }}"
#= 2.11-2.22 [[1, 2]]
- "{{ pair }}"
#= 2.11-2.18 "(1, 2)"
#= 2.19-2.22 [1, 2]
- "{{ pair == (1, 2) }}"
#= 2.11-2.18 false
#= 2.19-2.22 true
- "{{ pairs[0] == ['nginx', 80] }}"
#= 2.11-2.22 false
- "x{{ pairs }}"
#= 2.11-2.18 "x[('nginx', 80), ('curl', 443), ('Git', 8080)]"
#= 2.19-2.22 "x[['nginx', 80], ['curl', 443], ['Git', 8080]]"
- "x{{ (1, 2) }}"
#= 2.11-2.18 "x(1, 2)"
#= 2.19-2.22 "x[1, 2]"
- "{{ (1, 2) == [1, 2] }}"
#= 2.11-2.22 false
- "{{ (1, 2) in [[1, 2]] }}"
#= 2.11-2.22 false
- "{{ (1, 2) + (3,) }}"
#= 2.11-2.18 "(1, 2, 3)"
#= 2.19-2.22 [1, 2, 3]
- "{{ (1, 2) + [3] }}"
#= 2.11-2.22 fails
- "{{ (1, 2) < [3] }}"
#= 2.11-2.22 fails
- "{{ ((1, 2) * 2) | string }}"
#= 2.11-2.22 "(1, 2, 1, 2)"
- "{{ path | splitext }}"
#= 2.11-2.18 "('/etc/nginx/sites-available/shop', '.conf')"
#= 2.19-2.22 ["/etc/nginx/sites-available/shop", ".conf"]
- "{{ path | splitext | last }}"
#= 2.11-2.22 ".conf"
- "{{ [(1, 2), [1, 2]] | unique | length }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ range(3) }}"
#= 2.11-2.18 [0, 1, 2]
#= 2.19-2.22 fails
- "x{{ range(3) }}"
#= 2.11-2.18 "x[0, 1, 2]"
#= 2.19-2.22 "xrange(0, 3)"
- "{{ range(3) | string }}"
#= 2.11-2.22 "range(0, 3)"
- "{{ range(3) ~ '' }}"
#= 2.11-2.22 "range(0, 3)"
- "{{ [range(3)] }}"
#= 2.11-2.18 "[range(0, 3)]"
#= 2.19-2.22 fails
- "{{ few }}"
#= 2.11-2.18 [0, 1, 2]
#= 2.19-2.22 fails
- "{{ few == [0, 1, 2] }}"
#= 2.11-2.18 true
#= 2.19-2.22 false
- "{{ range(3) == [0, 1, 2] }}"
#= 2.11-2.22 false
- "{{ range(3) == range(0, 3) }}"
#= 2.11-2.22 true
- "{{ range(3) | list == [0, 1, 2] }}"
#= 2.11-2.22 true
- "{{ range(3) + [3] }}"
#= 2.11-2.22 fails
- "{{ range(10)[2:5] | list }}"
#= 2.11-2.22 [2, 3, 4]
- "{{ range(10, 0, -3) | list }}"
#= 2.11-2.22 [10, 7, 4, 1]
- "{{ [range(1, 65536) | length, range(1, 65536) | first, range(1, 65536, 7) | last, range(5, 50000)[-1]] }}"
#= 2.11-2.22 [65535, 1, 65535, 49999]
- "{{ [port in range(1, 65536), port_text in range(1, 65536), 8.0 in range(9), 7 in range(0, 9, 2), -3 in range(0, -9, -3)] }}"
#= 2.11-2.22 [true, false, true, false, true]
- "{{ range(port_text) }}"
#= 2.11-2.22 fails
- "{{ range(0) | first | default('none') }}"
#= 2.11-2.22 "none"
- "{{ sites.keys() }}"
#= 2.11-2.22 ["shop", "blog"]
- "{{ site_names }}"
#= 2.11-2.22 ["shop", "blog"]
- "x{{ sites.keys() }}"
#= 2.11-2.22 "x['shop', 'blog']"
- "{{ sites.keys() | string }}"
#= 2.11-2.18 "dict_keys(['shop', 'blog'])"
#= 2.19-2.22 "['shop', 'blog']"
- "{{ sites.keys()[0] }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "shop"
- "{{ sites.keys() + ['x'] }}"
#= 2.11-2.18 fails
#= 2.19-2.22 ["shop", "blog", "x"]
- "{{ sites.keys() == ['shop', 'blog'] }}"
#= 2.11-2.18 false
#= 2.19-2.22 true
- "{{ sites.keys() | first }}"
#= 2.11-2.22 "shop"
- "{{ sites.keys() | last }}"
#= 2.11-2.22 "blog"
- "{{ sites.keys() | length }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ sites.keys() is sequence }}"
#= 2.11-2.18 false
#= 2.19-2.22 true
- "{{ arch_map.items() }}"
#= 2.11-2.22 [["x86_64", "amd64"], ["aarch64", "arm64"]]
- "{{ arch_map.values() | join(',') }}"
#= 2.11-2.22 "amd64,arm64"
- "{{ {'k': arch_map.values()} }}"
#= 2.11-2.18 "{'k': dict_values(['amd64', 'arm64'])}"
#= 2.19-2.22 {"k": ["amd64", "arm64"]}
- "{{ [3, 1, 2] | union([9, 1]) }}"
#= 2.11-2.15 [3, 1, 2, 9]
#= 2.16-2.22 [1, 2, 3, 9]
- "{{ packages | union(extra_packages) }}"
#= 2.11 ["nginx", "curl", "Git", "vim", "htop"]
#= 2.12-2.15 ["nginx", "curl", "Git", "vim", "htop", "git"]
#= 2.16 ["git", "Git", "nginx", "htop", "curl", "vim"]
#= 2.17 ["curl", "git", "htop", "vim", "nginx", "Git"]
#= 2.18 ["git", "htop", "Git", "nginx", "vim", "curl"]
#= 2.19 ["curl", "nginx", "Git", "vim", "htop", "git"]
#= 2.20 ["curl", "htop", "vim", "Git", "nginx", "git"]
#= 2.21 ["git", "vim", "htop", "nginx", "curl", "Git"]
#= 2.22 ["htop", "curl", "vim", "Git", "nginx", "git"]
- "{{ package_set | length }}"
#= 2.11 "5"
#= 2.12-2.18 "6"
#= 2.19-2.22 6
- "{{ package_set | sort(case_sensitive=true) }}"
#= 2.11 ["Git", "curl", "htop", "nginx", "vim"]
#= 2.12-2.22 ["Git", "curl", "git", "htop", "nginx", "vim"]
- "{{ package_set | sort }}"
#= 2.11 ["curl", "Git", "htop", "nginx", "vim"]
#= 2.12-2.15 ["curl", "Git", "git", "htop", "nginx", "vim"]
#= 2.16-2.18 ["curl", "git", "Git", "htop", "nginx", "vim"]
#= 2.19-2.20 ["curl", "Git", "git", "htop", "nginx", "vim"]
#= 2.21 ["curl", "git", "Git", "htop", "nginx", "vim"]
#= 2.22 ["curl", "Git", "git", "htop", "nginx", "vim"]
- "{{ package_set | map('upper') | unique | sort }}"
#= 2.11-2.22 ["CURL", "GIT", "HTOP", "NGINX", "VIM"]
- "{{ package_set | select('match', 'h') | list }}"
#= 2.11-2.22 ["htop"]
- "{{ package_set | first }}"
#= 2.11-2.15 "nginx"
#= 2.16 "git"
#= 2.17 "curl"
#= 2.18 "git"
#= 2.19-2.20 "curl"
#= 2.21 "git"
#= 2.22 "htop"
- "{{ package_set[0] }}"
#= 2.11-2.15 "nginx"
#= 2.16 "git"
#= 2.17 "curl"
#= 2.18 "git"
#= 2.19-2.20 "curl"
#= 2.21 "git"
#= 2.22 "htop"
- "{{ package_set[:2] | length }}"
#= 2.11-2.18 "2"
#= 2.19-2.22 2
- "{{ package_set | join(',') }}"
#= 2.11 "nginx,curl,Git,vim,htop"
#= 2.12-2.15 "nginx,curl,Git,vim,htop,git"
#= 2.16 "git,Git,nginx,htop,curl,vim"
#= 2.17 "curl,git,htop,vim,nginx,Git"
#= 2.18 "git,htop,Git,nginx,vim,curl"
#= 2.19 "curl,nginx,Git,vim,htop,git"
#= 2.20 "curl,htop,vim,Git,nginx,git"
#= 2.21 "git,vim,htop,nginx,curl,Git"
#= 2.22 "htop,curl,vim,Git,nginx,git"
- "{{ package_set | max }}"
#= 2.11-2.22 "vim"
- "{{ {'names': package_set} | to_json }}"
#= 2.11 "{\"names\": [\"nginx\", \"curl\", \"Git\", \"vim\", \"htop\"]}"
#= 2.12-2.15 "{\"names\": [\"nginx\", \"curl\", \"Git\", \"vim\", \"htop\", \"git\"]}"
#= 2.16 "{\"names\": [\"git\", \"Git\", \"nginx\", \"htop\", \"curl\", \"vim\"]}"
#= 2.17 "{\"names\": [\"curl\", \"git\", \"htop\", \"vim\", \"nginx\", \"Git\"]}"
#= 2.18 "{\"names\": [\"git\", \"htop\", \"Git\", \"nginx\", \"vim\", \"curl\"]}"
#= 2.19 "{\"names\": [\"curl\", \"nginx\", \"Git\", \"vim\", \"htop\", \"git\"]}"
#= 2.20 "{\"names\": [\"curl\", \"htop\", \"vim\", \"Git\", \"nginx\", \"git\"]}"
#= 2.21 "{\"names\": [\"git\", \"vim\", \"htop\", \"nginx\", \"curl\", \"Git\"]}"
#= 2.22 "{\"names\": [\"htop\", \"curl\", \"vim\", \"Git\", \"nginx\", \"git\"]}"
- "{{ [package_set, ['z']] | flatten }}"
#= 2.11 ["nginx", "curl", "Git", "vim", "htop", "z"]
#= 2.12-2.15 ["nginx", "curl", "Git", "vim", "htop", "git", "z"]
#= 2.16 ["git", "Git", "nginx", "htop", "curl", "vim", "z"]
#= 2.17 ["curl", "git", "htop", "vim", "nginx", "Git", "z"]
#= 2.18 ["git", "htop", "Git", "nginx", "vim", "curl", "z"]
#= 2.19 ["curl", "nginx", "Git", "vim", "htop", "git", "z"]
#= 2.20 ["curl", "htop", "vim", "Git", "nginx", "git", "z"]
#= 2.21 ["git", "vim", "htop", "nginx", "curl", "Git", "z"]
#= 2.22 ["htop", "curl", "vim", "Git", "nginx", "git", "z"]
- "{{ (package_set + ['z']) | first }}"
#= 2.11-2.15 "nginx"
#= 2.16 "git"
#= 2.17 "curl"
#= 2.18 "git"
#= 2.19-2.20 "curl"
#= 2.21 "git"
#= 2.22 "htop"
- "{{ (package_set + ['z']) | length }}"
#= 2.11 "6"
#= 2.12-2.18 "7"
#= 2.19-2.22 7
- "{% for p in package_set %}{{ p }} {% endfor %}"
#= 2.11 "nginx curl Git vim htop "
#= 2.12-2.15 "nginx curl Git vim htop git "
#= 2.16 "git Git nginx htop curl vim "
#= 2.17 "curl git htop vim nginx Git "
#= 2.18 "git htop Git nginx vim curl "
#= 2.19 "curl nginx Git vim htop git "
#= 2.20 "curl htop vim Git nginx git "
#= 2.21 "git vim htop nginx curl Git "
#= 2.22 "htop curl vim Git nginx git "
- "{{ package_set == packages }}"
#= 2.11-2.22 false
- "{{ packages | difference(['vim']) == ['nginx', 'curl', 'Git'] }}"
#= 2.11-2.15 true
#= 2.16-2.17 false
#= 2.18 true
#= 2.19-2.20 false
#= 2.21-2.22 true
- when: "'htop' in package_set"
#= 2.11-2.22 true
- when: packages | intersect(extra_packages) | length > 0
#= 2.11-2.22 true
- when: packages | difference(packages) == []
#= 2.11-2.22 true
- "{{ packages | intersect(extra_packages) }}"
#= 2.11-2.22 ["vim"]
- "{{ packages | difference(extra_packages) | sort }}"
#= 2.11-2.22 ["curl", "Git", "nginx"]
- "{{ packages | symmetric_difference(extra_packages) | sort(case_sensitive=true) }}"
#= 2.11 ["Git", "curl", "htop", "nginx"]
#= 2.12-2.22 ["Git", "curl", "git", "htop", "nginx"]
- "{{ users | difference([users[0]]) | map(attribute='name') | list }}"
#= 2.11-2.22 ["Bob", "carol"]
- "{{ packages | difference('vim') | sort }}"
#= 2.11-2.15 ["curl", "Git", "nginx"]
#= 2.16-2.22 ["curl", "Git", "nginx", "vim"]
- "{{ sites | intersect(['blog']) }}"
#= 2.11-2.22 ["blog"]
- "{{ sites.keys() | union(['x']) | sort }}"
#= 2.11-2.15 fails
#= 2.16-2.22 ["blog", "shop", "x"]
- "{{ sites.keys() | difference(['shop']) }}"
#= 2.11-2.22 ["blog"]
- "{{ packages | union(nothing) }}"
#= 2.11-2.22 fails
- "{{ released }}"
#= 2.11-2.22 "2024-01-31"
- "{{ released.year }}"
#= 2.11-2.18 "2024"
#= 2.19-2.22 2024
- "{{ [released.month, released.day] }}"
#= 2.11-2.22 [1, 31]
- "{{ [released is string, released_text is string, released == released_text] }}"
#= 2.11-2.22 [false, true, false]
- "{{ released | string == released_text }}"
#= 2.11-2.22 true
- "v{{ released }}"
#= 2.11-2.22 "v2024-01-31"
- "{{ released.strftime('%Y') }}"
#= 2.11-2.22 "2024"
- "{{ released.isoformat() }}"
#= 2.11-2.22 "2024-01-31"
- "{{ released | replace('-', '') }}"
#= 2.11-2.22 "20240131"
- "{{ released.split('-') }}"
#= 2.11-2.22 fails
- "{{ released | length }}"
#= 2.11-2.22 fails
- "{{ released | to_json }}"
#= 2.11-2.22 "\"2024-01-31\""
- "{{ [released] }}"
#= 2.11-2.18 "[datetime.date(2024, 1, 31)]"
#= 2.19-2.22 ["2024-01-31"]
- "{{ released > '2020' }}"
#= 2.11-2.22 fails
- "{{ released >= released }}"
#= 2.11-2.22 true
- "{{ released + '' }}"
#= 2.11-2.22 fails
- "{{ stamp | string }}"
#= 2.11-2.22 "2024-01-31 10:20:30+00:00"
- "{{ stamp.hour }}"
#= 2.11-2.18 "10"
#= 2.19-2.22 10
- "{{ users | groupby('uid') | map(attribute='grouper') | list }}"
#= 2.11-2.12 "[AnsibleUndefined, AnsibleUndefined, AnsibleUndefined]"
#= 2.13-2.22 [999, 1001, 1002]
- "{{ users | groupby('state', default='present') | map('first') | list }}"
#= 2.11-2.12 fails
#= 2.13-2.18 ["absent", "present"]
#= 2.19-2.22 fails
- "{{ mounts | groupby('fstype') | map(attribute='list') | map('length') | list }}"
#= 2.11-2.12 fails
#= 2.13-2.22 [1, 1]
- "{% for key, members in mounts | groupby('fstype') %}{{ key }}={{ members | length }} {% endfor %}"
#= 2.11-2.22 "ext4=1 xfs=1 "
- "{% for g in mounts | groupby('fstype') %}{{ g.grouper }}{% endfor %}"
#= 2.11-2.12 fails
#= 2.13-2.22 "ext4xfs"
- "{{ [{'a': 1}] | groupby('a') }}"
#= 2.11-2.22 [[1, [{"a": 1}]]]
- "{{ lookup('template', 'ports.j2') }}"
#= 2.11-2.22 [80, 443, 8080]
- "{{ lookup('template', 'ports.j2') is string }}"
#= 2.11-2.22 false
- "{{ lookup('template', 'port.j2') is string }}"
#= 2.11-2.22 false
- "{{ lookup('template', 'name.j2') }}"
#= 2.11-2.22 "shop\n"
- "{{ lookup('template', 'config.json.j2') }}"
#= 2.11-2.18 {"name": "shop", "tls": true}
#= 2.19-2.22 "{\n  \"name\": \"shop\",\n  \"tls\": true\n}\n"
- "{{ lookup('template', 'config.json.j2') | from_json }}"
#= 2.11-2.18 fails
#= 2.19-2.22 {"name": "shop", "tls": true}
- "{{ lookup('template', 'users.yml.j2') | from_yaml }}"
#= 2.11-2.22 [{"name": "alice", "uid": 1001}, {"name": "Bob", "uid": 1002}, {"name": "carol", "uid": 999}]
- "{{ lookup('file', 'data.json') }}"
#= 2.11-2.18 {"a": [1, true, null]}
#= 2.19-2.22 "{\"a\": [1, true, null]}"
- "{{ lookup('file', 'data.json') | from_json }}"
#= 2.11-2.22 {"a": [1, true, null]}
- "{{ lookup('file', 'key.pub') }}"
#= 2.11-2.22 "ssh-ed25519 AAAA deploy"
- "{{ lookup('vars', 'missing', errors='ignore') }}"
#= 2.11-2.22 fails
- "{{ lookup('vars', 'missing', errors='ignore') | default('d') }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "d"
- "{{ lookup('vars', 'missing') | default('d') }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "d"
- "{{ lookup('vars', 'missing', default='d') }}"
#= 2.11-2.22 "d"
- "{{ lookup('vars', 'missing', default=none) }}"
#= 2.11-2.22 fails
- "{{ lookup('vars', 'broken', default='d') }}"
#= 2.11-2.18 "d"
#= 2.19-2.22 fails
- "{{ lookup('vars', app ~ '_x', default=[]) }}"
#= 2.11-2.22 []
- "{{ lookup('vars', 'app', 'env') }}"
#= 2.11-2.22 "shop,prod"
- "{{ lookup('dict', app, errors='ignore') }}"
#= 2.11-2.18 ""
#= 2.19-2.22 null
- "{{ lookup('dict', missing, errors='ignore') }}"
#= 2.11-2.22 fails
- "{{ lookup('dict', arch_map) }}"
#= 2.11-2.22 [{"key": "x86_64", "value": "amd64"}, {"key": "aarch64", "value": "arm64"}]
- "{{ lookup('items', no_items) }}"
#= 2.11-2.22 []
- "{{ query('sequence', start=1, end=3) }}"
#= 2.11-2.18 []
#= 2.19-2.22 ["1", "2", "3"]
- "{{ query('sequence', 'end=3', format='n%d') }}"
#= 2.11-2.16 ["1", "2", "3"]
#= 2.17-2.22 ["n1", "n2", "n3"]
- "{{ query('sequence', 'start=0 end=10 stride=5 format=%02d') }}"
#= 2.11-2.22 ["00", "05", "10"]
- "{{ query('sequence', '2-6/2:web%d') }}"
#= 2.11-2.22 ["web2", "web4", "web6"]
- "{{ query('sequence', '3') }}"
#= 2.11-2.22 ["1", "2", "3"]
- "{{ query('sequence', 'count=0') }}"
#= 2.11-2.22 []
- "{{ query('sequence', 'start=1 end=0') }}"
#= 2.11-2.22 fails
- "{{ query('sequence', 'start=5 count=2 stride=-1') }}"
#= 2.11-2.22 ["5", "4", "3", "2"]
- "{{ query('sequence', 'end=2 step=1') }}"
#= 2.11-2.22 fails
- "{{ query('nested', ports, 'ab') }}"
#= 2.11-2.18 [[80, "ab"], [443, "ab"], [8080, "ab"]]
#= 2.19-2.22 [[80, "a"], [80, "b"], [443, "a"], [443, "b"], [8080, "a"], [8080, "b"]]
- "{{ query('together', ports, [[1, 2], [3]]) }}"
#= 2.11-2.22 [[80, 1, 2], [443, 3], [8080, null]]
- "{{ query('together', ports, 'ab') }}"
#= 2.11-2.18 [[80, "ab"], [443, null], [8080, null]]
#= 2.19-2.22 [[80, "a"], [443, "b"], [8080, null]]
- "{{ query('items', nested) }}"
#= 2.11-2.22 [1, [2, [3, null]], [], "x"]
- "{{ query('indexed_items', packages) }}"
#= 2.11-2.22 [[0, "nginx"], [1, "curl"], [2, "Git"], [3, "vim"]]
- "{{ query('subelements', users, 'groups') | map('last') | list }}"
#= 2.11-2.22 ["wheel", "dev", "dev"]
- "{{ query('subelements', [{'skipped': true}, {'a': [1]}], 'a') }}"
#= 2.11-2.22 [[{}, 1]]
- "{{ query('random_choice', 'a') }}"
#= 2.11-2.22 ["a"]
- "{{ loop_result is changed }}"
#= 2.11-2.22 true
- "{{ {'results': []} is changed }}"
#= 2.11-2.22 fails
- "{{ loop_result is skipped }}"
#= 2.11-2.22 false
- "{{ '1.2.3.4' is version('1.2', '>', strict=true) }}"
#= 2.11-2.22 fails
- "{{ '1' is version('1.2', '<', version_type='strict') }}"
#= 2.11-2.22 fails
- "{{ '1.2.3' is version('1.2', '>', strict=true) }}"
#= 2.11-2.22 true
- "{{ ['a//b', '//a', 'a/', '/', 'a', '/a'] | map('dirname') | list }}"
#= 2.11-2.22 ["a", "//", "a", "/", "", "/"]
- "{{ ['a//b', 'a/', '/', ''] | map('basename') | list }}"
#= 2.11-2.22 ["b", "", "", ""]
- "{{ ['//a/../b', '///a', 'a/./b/', '../a/..', '/..'] | map('normpath') | list }}"
#= 2.11-2.14 fails
#= 2.15-2.22 ["//b", "/a", "a/b", "..", "/"]
- "{{ ['-0x1F' | int(0, 16), '0X1f' | int(base=16), '1_0' | int, '0o17' | int(0, 8), '9' | int(0, 8), '0x1F' | int(0, 0)] }}"
#= 2.11-2.22 [-31, 31, 10, 15, 9, 31]
- "{{ ['{:5}'.format(true), '{}'.format(true), '{:5}'.format('a'), '{:5}'.format(1.5), '{:05}'.format(7)] }}"
#= 2.11-2.22 ["    1", "True", "a    ", "  1.5", "00007"]
- "{{ '{:5}'.format(none) }}"
#= 2.11-2.22 fails
- "{{\_port\_+\_1\_}}"
#= 2.11-2.18 "8081"
#= 2.19-2.22 8081
- "{{ 'a\_b' }}\_"
#= 2.11-2.22 "a\u00a0b\u00a0"
- when: "port\_== 8080"
#= 2.11-2.22 true

# Errors in branches that are not taken, and a missing else.

- "{{ app if tls else broken }}"
#= 2.11-2.13 fails
#= 2.14-2.22 "shop"
- "{{ app if tls else faulty }}"
#= 2.11-2.18 fails
#= 2.19-2.22 "shop"
- "{% if debug_mode %}{{ faulty }}{% endif %}x"
#= 2.11-2.18 fails
#= 2.19-2.22 "x"
- "{% for p in no_items %}{{ faulty }}{% endfor %}x"
#= 2.11-2.22 "x"
- when: tls or faulty
#= 2.11-2.18 fails
#= 2.19-2.22 true
- when: tls or broken
#= 2.11-2.13 fails
#= 2.14-2.22 true
- "{{ (tls if debug_mode) and tls }}"
#= 2.11-2.18 ""
#= 2.19-2.22 fails
- "{{ ((tls if debug_mode) and tls) | bool }}"
#= 2.11-2.22 false
- "{{ missing | default(0644) }}"
#= 2.11-2.22 fails
