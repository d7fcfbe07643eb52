# Common daemons: their units, the files they read, and what makes them read those again.
# `Daemon` in src/daemons.rs explains each field. An empty field is left out.
# The comment above a row says what the row was checked against.

# Debian 12 apache2 2.4: apache2.service, apache2ctl, postinst.
apache:
  units: [apache2, httpd]
  packages: [apache2, apache2-bin, httpd, httpd-core]
  reads: [/etc/apache2/, /etc/httpd/, /etc/sysconfig/httpd]
  ignores: ["*htpasswd*", "*htdigest*", "*htgroup*", .htaccess, /etc/httpd/logs/, /etc/httpd/run/, /etc/httpd/state/]
  restart_for: [/etc/apache2/envvars, /etc/sysconfig/httpd]
  reload_commands: ["apachectl graceful", "apache2ctl graceful", "apachectl restart", "apache2ctl restart", "httpd -k graceful", "httpd -k restart"]
  reload_signals: [USR1, HUP]
  processes: [apache2, httpd]
  ports: ["80", "443"]
  restarted_by_deb: true

# Debian 12 nginx and nginx-common 1.22: nginx.service (it does not read /etc/default/nginx), nginx(8), postinst; OpenResty's deb packaging.
nginx:
  units: [nginx, openresty]
  packages: [nginx, nginx-core, nginx-full, nginx-light, nginx-extras, openresty]
  reads: [/etc/nginx/, /etc/openresty/, /usr/local/openresty/nginx/conf/]
  ignores: [/etc/nginx/html/, /etc/nginx/auth/, /etc/nginx/auth_basic/, "*htpasswd*"]
  reload_commands: ["nginx -s reload", "openresty -s reload"]
  reload_signals: [HUP]
  processes: [nginx]
  ports: ["80", "443"]
  restarted_by_deb: true

# Debian 12 haproxy 2.6: haproxy.service, haproxy(1), postinst (a reload, which runs the new program).
haproxy:
  units: [haproxy]
  packages: [haproxy]
  reads: [/etc/haproxy/, /etc/default/haproxy, /etc/sysconfig/haproxy]
  ignores: ["*.sh", "dataplaneapi.*"]
  restart_for: [/etc/default/haproxy, /etc/sysconfig/haproxy]
  reload_signals: [USR2]
  processes: [haproxy]
  clients: [haproxy]
  login_files: [/etc/haproxy/haproxy.cfg]
  restarted_by_deb: true

# Debian 12 caddy 2.6: caddy.service, conffiles, postinst.
caddy:
  units: [caddy]
  packages: [caddy]
  reads: [/etc/caddy/]
  reload_commands: ["caddy reload"]
  processes: [caddy]
  ports: ["80", "443"]
  restarted_by_deb: true

# Upstream traefik.service (no reload) and the manual on static configuration. The file provider watches its own files.
traefik:
  units: [traefik]
  packages: [traefik]
  reads: [/etc/traefik/traefik.yml, /etc/traefik/traefik.yaml, /etc/traefik/traefik.toml]
  ignores: [/etc/traefik/]
  restart_for: [/etc/traefik/traefik.yml, /etc/traefik/traefik.yaml, /etc/traefik/traefik.toml]
  processes: [traefik]
  ports: ["80", "443"]

# Debian 12 varnish 7.1: varnish.service, varnishreload, postinst.
varnish:
  units: [varnish]
  packages: [varnish]
  reads: ["/etc/varnish/*.vcl", /etc/varnish/varnish.params]
  restart_for: [/etc/varnish/varnish.params]
  reload_commands: [varnishreload, varnish_reload_vcl, "varnishadm vcl.use"]
  processes: [varnishd]
  ports: ["6081"]
  restarted_by_deb: true

# Debian 12 squid 5.7: squid.service, squid(8), postinst.
squid:
  units: [squid]
  packages: [squid, squid-openssl]
  reads: [/etc/squid/, /etc/sysconfig/squid]
  ignores: ["*passwd*", "*password*", cachemgr.conf]
  restart_for: [/etc/sysconfig/squid]
  reload_commands: ["squid -k reconfigure"]
  reload_signals: [HUP]
  processes: [squid]
  ports: ["3128"]
  restarted_by_deb: true

# Debian 12 php8.2-fpm: php8.2-fpm.service, php-fpm8.2(8), postinst.
php-fpm:
  units: [php-fpm, "php*-fpm"]
  packages: [php-fpm, "php*-fpm"]
  reads: ["/etc/php/*/fpm/", /etc/php-fpm.conf, /etc/php-fpm.d/, /etc/php.ini, /etc/php.d/, /etc/sysconfig/php-fpm]
  restart_for: [/etc/sysconfig/php-fpm]
  reload_signals: [USR2]
  processes: [php-fpm, "php-fpm*"]
  ports: ["9000"]
  restarted_by_deb: true

# Debian 12 tomcat10 10.1: tomcat10.service, tomcat-start.sh, postinst. Files that Tomcat watches are left out.
tomcat:
  units: [tomcat, tomcat10, tomcat9, tomcat8, tomcat11]
  packages: [tomcat, tomcat10, tomcat9, tomcat8, tomcat11]
  reads: ["/etc/tomcat*/server.xml", "/etc/tomcat*/catalina.properties", "/etc/tomcat*/logging.properties", /etc/tomcat/tomcat.conf, "/etc/default/tomcat*", /etc/sysconfig/tomcat]
  restart_for: ["/etc/tomcat*/server.xml", "/etc/tomcat*/catalina.properties", "/etc/tomcat*/logging.properties", /etc/tomcat/tomcat.conf, "/etc/default/tomcat*", /etc/sysconfig/tomcat]
  ports: ["8080"]
  restarted_by_deb: true

# Debian 12 postgresql-15 and postgresql-common 248: postgresql@.service, pg_ctlcluster(1), maintainer scripts.
postgresql:
  units: [postgresql, "postgresql@*", "postgresql-1*", "postgresql-9*"]
  packages: [postgresql, postgresql-server, "postgresql*-server", postgresql-9.6, postgresql-10, postgresql-11, postgresql-12, postgresql-13, postgresql-14, postgresql-15, postgresql-16, postgresql-17, postgresql-18]
  reads: ["/etc/postgresql/*/*/*.conf", "/etc/postgresql/*/*/conf.d/", "/etc/postgresql/*/*/environment", "/var/lib/pgsql/data/*.conf", "/var/lib/pgsql/*/data/*.conf"]
  ignores: [start.conf]
  restart_for: ["/etc/postgresql/*/*/environment", "/etc/postgresql/*/*/pg_ctl.conf"]
  reloads_partly: [postgresql.conf, "/etc/postgresql/*/*/conf.d/"]
  reload_commands: ["pg_ctl reload", "pg_ctlcluster reload", "psql pg_reload_conf"]
  restart_commands: ["pg_ctl restart", "pg_ctlcluster restart"]
  reload_signals: [HUP]
  processes: [postgres, postmaster]
  clients: ["postgresql_*"]
  not_clients: [postgresql_pg_hba]
  login_files: [pg_hba.conf, pg_ident.conf, postgresql.conf]
  ports: ["5432"]
  restarted_by_deb: true

# Upstream patroni.service and the manual on its configuration. Patroni stops and starts its PostgreSQL with itself.
patroni:
  units: [patroni]
  packages: [patroni]
  reads: [/etc/patroni/patroni.yml, /etc/patroni/config.yml, /etc/patroni.yml]
  reload_commands: ["patronictl reload"]
  reload_signals: [HUP]
  processes: [patroni]
  ports: ["8008"]
  children: [postgresql]

# Debian 12 pgbouncer 1.18: pgbouncer.service, pgbouncer(1), postinst. Before 1.17 it reread the list of users by itself.
pgbouncer:
  units: [pgbouncer]
  packages: [pgbouncer]
  reads: [/etc/pgbouncer/]
  ignores: ["*.py", "*.sh"]
  reload_signals: [HUP]
  processes: [pgbouncer]
  ports: ["6432"]
  restarted_by_deb: true

# Debian 12 mariadb-server 10.11, mariadb-common and mysql-common: mariadb.service, option files, postinst.
mysql:
  units: [mysql, mariadb, mysqld]
  packages: [mysql-server, mariadb-server, "mysql-server-*", "mariadb-server-*", mysql-community-server, MariaDB-server, percona-server-server]
  reads: ["/etc/mysql/*.cnf", /etc/mysql/conf.d/, /etc/mysql/mysql.conf.d/, /etc/mysql/mariadb.conf.d/, /etc/my.cnf, /etc/my.cnf.d/]
  ignores: [/etc/mysql/debian.cnf, mysqldump.cnf, client.cnf, "*-client.cnf", "*-clients.cnf"]
  restart_for: ["/etc/mysql/*.cnf", /etc/mysql/conf.d/, /etc/mysql/mysql.conf.d/, /etc/mysql/mariadb.conf.d/, /etc/my.cnf, /etc/my.cnf.d/]
  processes: [mysqld, mariadbd]
  clients: ["mysql_*", "mariadb_*"]
  login_files: [my.cnf, mariadb.cnf, mysqld.cnf, server.cnf, "*-server.cnf"]
  client_sections: [client, client-mariadb, mariadb-client, mysql, mysqladmin, mysqlbinlog, mysqlcheck, mysqldump, mysqlimport, mysqlshow, mysqlslap, mysql_upgrade, mariadb-admin, mariadb-binlog, mariadb-check, mariadb-dump, mariadb-import, mariadb-show, mariadb-slap, mariadb-upgrade]
  ports: ["3306"]
  restarted_by_deb: true

# Upstream rpm/mongod.service and copies of the later units for rpm and deb.
mongod:
  units: [mongod, mongodb]
  packages: [mongodb-org, mongodb-org-server, mongodb-server]
  reads: [/etc/mongod.conf, /etc/mongodb.conf, /etc/default/mongod, /etc/sysconfig/mongod]
  restart_for: [/etc/mongod.conf, /etc/mongodb.conf, /etc/default/mongod, /etc/sysconfig/mongod]
  processes: [mongod]
  clients: ["mongodb_*"]
  not_clients: ["mongodb_atlas_*"]
  login_files: [/etc/mongod.conf, /etc/mongodb.conf]
  ports: ["27017"]

# Debian 12 redis-server 7.0: redis-server.service, postinst. Sentinel is another daemon.
redis:
  units: [redis-server, redis, valkey-server, valkey]
  packages: [redis-server, redis, valkey-server, valkey]
  reads: [/etc/redis/redis.conf, /etc/redis.conf, /etc/valkey/valkey.conf]
  restart_for: [/etc/redis/redis.conf, /etc/redis.conf, /etc/valkey/valkey.conf]
  processes: [redis-server, valkey-server]
  clients: [redis, redis_info, "redis_data*"]
  login_files: [redis.conf, valkey.conf]
  ports: ["6379"]
  restarted_by_deb: true

# Debian 12 memcached 1.6: memcached.service, postinst; upstream scripts/memcached.service.
memcached:
  units: [memcached]
  packages: [memcached]
  reads: [/etc/memcached.conf, /etc/sysconfig/memcached]
  restart_for: [/etc/memcached.conf, /etc/sysconfig/memcached]
  processes: [memcached]
  ports: ["11211"]
  restarted_by_deb: true

# Debian 12 rabbitmq-server 3.10: rabbitmq-server.service, rabbitmq-defaults, postinst.
rabbitmq:
  units: [rabbitmq-server]
  packages: [rabbitmq-server]
  reads: [/etc/rabbitmq/rabbitmq.conf, /etc/rabbitmq/rabbitmq.config, /etc/rabbitmq/advanced.config, /etc/rabbitmq/conf.d/, /etc/rabbitmq/rabbitmq-env.conf, /var/lib/rabbitmq/.erlang.cookie]
  restart_for: [/etc/rabbitmq/rabbitmq.conf, /etc/rabbitmq/rabbitmq.config, /etc/rabbitmq/advanced.config, /etc/rabbitmq/conf.d/, /etc/rabbitmq/rabbitmq-env.conf, /var/lib/rabbitmq/.erlang.cookie]
  clients: ["rabbitmq_*"]
  login_files: [rabbitmq-env.conf, .erlang.cookie]
  ports: ["5672", "15672"]
  restarted_by_deb: true

# Upstream elasticsearch.service and the manual. Users, roles and certificates are watched, so they are left out.
elasticsearch:
  units: [elasticsearch]
  packages: [elasticsearch, elasticsearch-oss]
  reads: [/etc/elasticsearch/elasticsearch.yml, /etc/elasticsearch/jvm.options, /etc/elasticsearch/jvm.options.d/, /etc/elasticsearch/log4j2.properties, /etc/default/elasticsearch, /etc/sysconfig/elasticsearch]
  ignores: [roles.yml, role_mapping.yml, users, users_roles]
  restart_for: [/etc/elasticsearch/elasticsearch.yml, /etc/elasticsearch/jvm.options, /etc/elasticsearch/jvm.options.d/, /etc/elasticsearch/log4j2.properties, /etc/default/elasticsearch, /etc/sysconfig/elasticsearch]
  ports: ["9200", "9300"]

# Upstream opensearch.service.
opensearch:
  units: [opensearch]
  packages: [opensearch]
  reads: [/etc/opensearch/opensearch.yml, /etc/opensearch/jvm.options, /etc/opensearch/jvm.options.d/, /etc/opensearch/log4j2.properties, /etc/default/opensearch, /etc/sysconfig/opensearch]
  restart_for: [/etc/opensearch/opensearch.yml, /etc/opensearch/jvm.options, /etc/opensearch/jvm.options.d/, /etc/opensearch/log4j2.properties, /etc/default/opensearch, /etc/sysconfig/opensearch]
  ports: ["9200", "9300"]

# Upstream kibana.service, which has no reload.
kibana:
  units: [kibana]
  packages: [kibana, kibana-oss]
  reads: [/etc/kibana/kibana.yml, /etc/kibana/node.options, /etc/default/kibana, /etc/sysconfig/kibana]
  restart_for: [/etc/kibana/kibana.yml, /etc/kibana/node.options, /etc/default/kibana, /etc/sysconfig/kibana]
  ports: ["5601"]

# Upstream logstash.service and the manual on reloading, which is not automatic by default.
logstash:
  units: [logstash]
  packages: [logstash, logstash-oss]
  reads: [/etc/logstash/conf.d/, /etc/logstash/pipelines.yml, /etc/logstash/logstash.yml, /etc/logstash/jvm.options, /etc/default/logstash, /etc/sysconfig/logstash]
  restart_for: [/etc/logstash/logstash.yml, /etc/logstash/jvm.options, /etc/default/logstash, /etc/sysconfig/logstash]
  reload_signals: [HUP]
  ports: ["9600"]

# Upstream unit template of the Beats; copies of the stock filebeat.yml, where reloading of modules is off.
filebeat:
  units: [filebeat]
  packages: [filebeat]
  reads: [/etc/filebeat/filebeat.yml, "/etc/filebeat/modules.d/*.yml"]
  restart_for: [/etc/filebeat/filebeat.yml, "/etc/filebeat/modules.d/*.yml"]
  processes: [filebeat]

# Debian 12 zookeeper and zookeeperd 3.8: init script, conffiles, postinst.
zookeeper:
  units: [zookeeper]
  packages: [zookeeper, zookeeperd]
  reads: [/etc/zookeeper/conf/, /etc/default/zookeeper]
  restart_for: [/etc/zookeeper/conf/, /etc/default/zookeeper]
  restart_commands: ["zkServer.sh restart"]
  clients: [znode]
  login_files: [zoo.cfg]
  ports: ["2181"]
  restarted_by_deb: true

# Debian 12 etcd-server 3.4: etcd.service, postinst. The manual on transport security: etcd reads its own certificate for each connection.
etcd:
  units: [etcd]
  packages: [etcd, etcd-server]
  reads: [/etc/default/etcd, /etc/etcd/etcd.conf]
  ignores: [server.crt, server.key, peer.crt, peer.key]
  restart_for: [/etc/default/etcd, /etc/etcd/etcd.conf]
  processes: [etcd]
  clients: [etcd3]
  login_files: [/etc/default/etcd, /etc/etcd/etcd.conf]
  ports: ["2379", "2380"]
  restarted_by_deb: true

# Upstream consul.service. A reload takes up services and checks, but only some other settings.
consul:
  units: [consul]
  packages: [consul, consul-enterprise]
  reads: ["/etc/consul.d/*.hcl", "/etc/consul.d/*.json", /etc/consul.d/consul.env]
  restart_for: [/etc/consul.d/consul.env]
  reloads_partly: [consul.hcl, config.json, server.hcl]
  reload_commands: ["consul reload"]
  reload_signals: [HUP]
  processes: [consul]
  clients: [consul, "consul_*"]
  login_files: [/etc/consul.d/consul.hcl]
  ports: ["8500", "8300", "8301"]

# Upstream vault.service. A reload takes up only some settings.
vault:
  units: [vault]
  packages: [vault, vault-enterprise]
  reads: [/etc/vault.d/vault.hcl, /etc/vault.d/vault.env]
  reloads_partly: ["*.hcl"]
  restart_for: [/etc/vault.d/vault.env]
  reload_signals: [HUP]
  processes: [vault]
  clients: ["vault_*"]
  login_files: [/etc/vault.d/vault.hcl]
  ports: ["8200", "8201"]

# Upstream nomad.service. A reload takes up only some settings.
nomad:
  units: [nomad]
  packages: [nomad, nomad-enterprise]
  reads: ["/etc/nomad.d/*.hcl", "/etc/nomad.d/*.json", /etc/nomad.d/nomad.env]
  reloads_partly: ["*.hcl", "*.json"]
  restart_for: [/etc/nomad.d/nomad.env]
  reload_signals: [HUP]
  processes: [nomad]
  clients: ["nomad_*"]
  login_files: [/etc/nomad.d/nomad.hcl]
  ports: ["4646", "4647", "4648"]

# Debian 12 docker.io 20.10: docker.service, postinst. A reload takes up only some settings of daemon.json.
docker:
  units: [docker]
  packages: [docker-ce, docker.io, docker, docker-ee, moby-engine]
  reads: [/etc/docker/daemon.json, /etc/default/docker, /etc/sysconfig/docker]
  ignores: [/etc/docker/certs.d/]
  restart_for: [/etc/default/docker, /etc/sysconfig/docker]
  reloads_partly: [/etc/docker/daemon.json]
  reload_signals: [HUP]
  processes: [dockerd]
  clients: ["docker_*"]
  not_clients: [docker_context_info]

# Debian 12 containerd 1.6: containerd.service, conffiles, postinst.
containerd:
  units: [containerd]
  packages: [containerd, containerd.io]
  reads: [/etc/containerd/config.toml]
  ignores: [/etc/containerd/certs.d/]
  restart_for: [/etc/containerd/config.toml]
  processes: [containerd]
  restarted_by_deb: true

# Upstream crio.service, crio(8) and crio.conf(5). A reload takes up only some settings.
crio:
  units: [crio, cri-o]
  packages: [cri-o]
  reads: [/etc/crio/crio.conf, /etc/crio/crio.conf.d/, /etc/containers/registries.conf, /etc/containers/registries.conf.d/, /etc/containers/storage.conf, /etc/sysconfig/crio]
  restart_for: [/etc/containers/storage.conf, /etc/sysconfig/crio]
  reloads_partly: [/etc/crio/]
  reload_signals: [HUP]
  processes: [crio]

# Upstream 10-kubeadm.conf, for deb and for rpm.
kubelet:
  units: [kubelet]
  packages: [kubelet]
  reads: [/var/lib/kubelet/config.yaml, /var/lib/kubelet/kubeadm-flags.env, /etc/kubernetes/kubelet.conf, /etc/default/kubelet, /etc/sysconfig/kubelet]
  ignores: [/etc/kubernetes/manifests/]
  restart_for: [/var/lib/kubelet/config.yaml, /var/lib/kubelet/kubeadm-flags.env, /etc/kubernetes/kubelet.conf, /etc/default/kubelet, /etc/sysconfig/kubelet]
  processes: [kubelet]
  ports: ["10250"]

# Upstream k3s.service; its configuration files as public setups use them.
k3s:
  units: [k3s, k3s-agent]
  reads: [/etc/rancher/k3s/config.yaml, /etc/rancher/k3s/config.yaml.d/, /etc/rancher/k3s/registries.yaml, "/etc/systemd/system/k3s*.service.env"]
  restart_for: [/etc/rancher/k3s/config.yaml, /etc/rancher/k3s/config.yaml.d/, /etc/rancher/k3s/registries.yaml, "/etc/systemd/system/k3s*.service.env"]
  processes: [k3s, k3s-server, k3s-agent]
  ports: ["6443"]

# Upstream rke2-server.service and the manual on configuration files.
rke2:
  units: [rke2-server, rke2-agent]
  packages: [rke2-server, rke2-agent, rke2-common]
  reads: [/etc/rancher/rke2/config.yaml, /etc/rancher/rke2/config.yaml.d/, /etc/rancher/rke2/registries.yaml, "/etc/default/rke2-*", "/etc/sysconfig/rke2-*"]
  restart_for: [/etc/rancher/rke2/config.yaml, /etc/rancher/rke2/config.yaml.d/, /etc/rancher/rke2/registries.yaml, "/etc/default/rke2-*", "/etc/sysconfig/rke2-*"]
  processes: [rke2]
  ports: ["6443", "9345"]

# Debian 12 openssh-server 9.2: ssh.service, sshd(8), postinst.
sshd:
  units: [sshd, ssh]
  packages: [openssh-server]
  reads: [/etc/ssh/sshd_config, "/etc/ssh/sshd_config.d/*.conf", /etc/default/ssh, /etc/sysconfig/sshd]
  restart_for: [/etc/default/ssh, /etc/sysconfig/sshd]
  reload_signals: [HUP]
  processes: [sshd]
  ports: ["22"]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 chrony 4.3: chrony.service, chronyc(1), postinst.
chrony:
  units: [chronyd, chrony]
  packages: [chrony]
  reads: [/etc/chrony.conf, /etc/chrony/chrony.conf, /etc/chrony/conf.d/, /etc/chrony/sources.d/, /etc/chrony.keys, /etc/chrony/chrony.keys, /etc/default/chrony, /etc/sysconfig/chronyd]
  restart_for: [/etc/chrony.conf, /etc/chrony/chrony.conf, /etc/chrony/conf.d/, /etc/default/chrony, /etc/sysconfig/chronyd]
  processes: [chronyd]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 ntpsec 1.2: ntpsec.service and its wrapper, ntpd(8), postinst.
ntp:
  units: [ntp, ntpd, ntpsec]
  packages: [ntp, ntpsec]
  reads: [/etc/ntp.conf, /etc/ntpsec/ntp.conf, /etc/ntpsec/ntp.d/, /etc/default/ntp, /etc/default/ntpsec, /etc/sysconfig/ntpd]
  restart_for: [/etc/ntp.conf, /etc/ntpsec/ntp.conf, /etc/ntpsec/ntp.d/, /etc/default/ntp, /etc/default/ntpsec, /etc/sysconfig/ntpd]
  processes: [ntpd]
  restarted_by_deb: true

# Debian 12 systemd-timesyncd 252: its unit, conffiles, postinst.
systemd-timesyncd:
  units: [systemd-timesyncd]
  packages: [systemd-timesyncd]
  reads: [/etc/systemd/timesyncd.conf, /etc/systemd/timesyncd.conf.d/]
  restart_for: [/etc/systemd/timesyncd.conf, /etc/systemd/timesyncd.conf.d/]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 systemd-resolved 252: its unit, conffiles, postinst. It can reload since systemd 256.
systemd-resolved:
  units: [systemd-resolved]
  packages: [systemd-resolved]
  reads: [/etc/systemd/resolved.conf, /etc/systemd/resolved.conf.d/]
  reload_signals: [HUP]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 systemd 252: its unit, conffiles, postinst. It can reload since systemd 258.
systemd-journald:
  units: [systemd-journald]
  packages: [systemd]
  reads: [/etc/systemd/journald.conf, /etc/systemd/journald.conf.d/]
  reload_signals: [HUP]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 systemd 252: its unit, networkctl(1), postinst. The .link files are udev's.
systemd-networkd:
  units: [systemd-networkd]
  packages: [systemd, systemd-networkd]
  reads: [/etc/systemd/network/, /etc/systemd/networkd.conf, /etc/systemd/networkd.conf.d/]
  ignores: ["*.link", "/etc/systemd/network/*.link.d/"]
  restart_for: [/etc/systemd/networkd.conf, /etc/systemd/networkd.conf.d/]
  reload_commands: ["networkctl reload"]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 network-manager 1.42: its unit, NetworkManager(8), postinst. Connections have a reload of their own and are left out.
NetworkManager:
  units: [NetworkManager, network-manager]
  packages: [NetworkManager, network-manager]
  reads: [/etc/NetworkManager/NetworkManager.conf, /etc/NetworkManager/conf.d/, /etc/NetworkManager/dnsmasq.d/]
  reload_commands: ["nmcli general reload"]
  reload_signals: [HUP]
  processes: [NetworkManager]
  clients: [nmcli]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 firewalld 1.3: firewalld.service, firewalld(1), postinst.
firewalld:
  units: [firewalld]
  packages: [firewalld]
  reads: [/etc/firewalld/, /etc/sysconfig/firewalld]
  restart_for: [/etc/sysconfig/firewalld]
  reload_commands: ["firewall-cmd --reload", "firewall-cmd --complete-reload"]
  reload_signals: [HUP]
  processes: [firewalld]
  clients: [firewalld, firewalld_info]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 fail2ban 1.0: fail2ban.service, fail2ban-client(1), postinst.
fail2ban:
  units: [fail2ban]
  packages: [fail2ban, fail2ban-server]
  reads: [/etc/fail2ban/]
  ignores: ["*.sh", /etc/fail2ban/filter.d/ignorecommands/]
  reload_commands: ["fail2ban-client reload"]
  restart_commands: ["fail2ban-client restart"]
  processes: [fail2ban-server]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 apparmor and apparmor-utils 3.0: apparmor.service, apparmor_parser(8), aa-enforce(8), which reloads a profile by default.
apparmor:
  units: [apparmor]
  packages: [apparmor]
  reads: [/etc/apparmor.d/]
  reload_commands: ["apparmor_parser -r", "apparmor_parser --replace", aa-enforce, aa-complain]
  starts_by_itself: true

# Debian 12 auditd 3.0: auditd.service, auditd(8), auditctl(8), postinst. The commands load the rules; the signal rereads the rest.
auditd:
  units: [auditd]
  packages: [auditd, audit]
  reads: [/etc/audit/auditd.conf, /etc/audit/plugins.d/, /etc/audit/rules.d/, /etc/audit/audit.rules]
  reload_commands: ["augenrules --load", "auditctl -R"]
  reload_signals: [HUP]
  processes: [auditd]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 rsyslog 8.2302: rsyslog.service, rsyslogd(8), postinst. HUP only reopens the logs.
rsyslog:
  units: [rsyslog]
  packages: [rsyslog]
  reads: [/etc/rsyslog.conf, "/etc/rsyslog.d/*.conf", /etc/sysconfig/rsyslog]
  restart_for: [/etc/rsyslog.conf, "/etc/rsyslog.d/*.conf", /etc/sysconfig/rsyslog]
  processes: [rsyslogd]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 postfix 3.7: postfix@.service, postfix(1), master(8), postinst. Lookup tables are left out.
postfix:
  units: [postfix, "postfix@-"]
  packages: [postfix]
  reads: [/etc/postfix/main.cf, /etc/postfix/master.cf]
  reload_commands: ["postfix reload"]
  reload_signals: [HUP]
  processes: [master]
  ports: ["25"]
  restarted_by_deb: true

# Debian 12 dovecot-core 2.3: dovecot.service, dovecot(1), postinst. Password files and Sieve scripts are left out.
dovecot:
  units: [dovecot]
  packages: [dovecot, dovecot-core, dovecot-imapd, dovecot-pop3d, dovecot-lmtpd]
  reads: ["/etc/dovecot/*.conf", "/etc/dovecot/*.conf.ext", /etc/dovecot/conf.d/]
  reload_commands: ["doveadm reload", "dovecot reload"]
  reload_signals: [HUP]
  processes: [dovecot]
  ports: ["143", "993", "110", "995"]
  restarted_by_deb: true

# Debian 12 bind9 9.18: named.service, named(8), conffiles, postinst.
bind:
  units: [named, bind9, named-chroot]
  packages: [bind9, bind]
  reads: [/etc/bind/, /etc/named.conf, /etc/named/, /etc/named.rfc1912.zones, /var/named/, /etc/default/named, /etc/default/bind9, /etc/sysconfig/named]
  ignores: [rndc.conf, /var/named/data/, /var/named/dynamic/, /var/named/slaves/]
  restart_for: [/etc/default/named, /etc/default/bind9, /etc/sysconfig/named]
  reload_commands: ["rndc reload"]
  reload_signals: [HUP]
  processes: [named]
  clients: [nsupdate]
  login_files: ["named.conf*"]
  ports: ["53", "953"]
  restarted_by_deb: true

# Debian 12 unbound 1.17: unbound.service, unbound-control(8), postinst.
unbound:
  units: [unbound]
  packages: [unbound]
  reads: [/etc/unbound/unbound.conf, /etc/unbound/unbound.conf.d/, /etc/unbound/conf.d/, /etc/unbound/local.d/, /etc/default/unbound, /etc/sysconfig/unbound]
  restart_for: [/etc/default/unbound, /etc/sysconfig/unbound]
  reload_commands: ["unbound-control reload", "unbound-control reload_keep_cache"]
  reload_signals: [HUP]
  processes: [unbound]
  ports: ["53"]
  restarted_by_deb: true

# Debian 12 dnsmasq 2.90: dnsmasq.service, dnsmasq(8), postinst. A reload rereads lists of hosts, never the configuration.
dnsmasq:
  units: [dnsmasq]
  packages: [dnsmasq, dnsmasq-base]
  reads: [/etc/dnsmasq.conf, /etc/dnsmasq.d/, /etc/default/dnsmasq]
  restart_for: [/etc/dnsmasq.conf, /etc/dnsmasq.d/, /etc/default/dnsmasq]
  processes: [dnsmasq]
  ports: ["53"]
  restarted_by_deb: true

# Debian 12 keepalived 2.2: keepalived.service, keepalived(8), postinst.
keepalived:
  units: [keepalived]
  packages: [keepalived]
  reads: [/etc/keepalived/keepalived.conf, /etc/default/keepalived, /etc/sysconfig/keepalived]
  restart_for: [/etc/default/keepalived, /etc/sysconfig/keepalived]
  reload_signals: [HUP]
  processes: [keepalived]
  restarted_by_deb: true

# Debian 12 prometheus 2.42: prometheus.service, conffiles, postinst. Other programs share its folder.
prometheus:
  units: [prometheus]
  packages: [prometheus]
  reads: [/etc/prometheus/prometheus.yml, /etc/default/prometheus]
  ignores: [/etc/prometheus/file_sd/]
  restart_for: [/etc/default/prometheus]
  reload_signals: [HUP]
  processes: [prometheus]
  ports: ["9090"]
  restarted_by_deb: true

# Upstream grafana-server.service. It has no reload, except of provisioning files over HTTP.
grafana:
  units: [grafana-server, grafana]
  packages: [grafana, grafana-enterprise]
  reads: [/etc/grafana/grafana.ini, /etc/grafana/ldap.toml, "/etc/grafana/provisioning/*/*.yml", "/etc/grafana/provisioning/*/*.yaml", /etc/default/grafana-server, /etc/sysconfig/grafana-server]
  restart_for: [/etc/grafana/grafana.ini, /etc/grafana/ldap.toml, "/etc/grafana/provisioning/*/*.yml", "/etc/grafana/provisioning/*/*.yaml", /etc/default/grafana-server, /etc/sysconfig/grafana-server]
  ignores: ["*dashboards", "/var/lib/grafana/*dashboards/"]
  processes: [grafana, grafana-server]
  clients: ["grafana_*"]
  not_clients: [grafana_plugin]
  login_files: [grafana.ini]
  ports: ["3000"]

# Upstream scripts/telegraf.service.
telegraf:
  units: [telegraf]
  packages: [telegraf]
  reads: [/etc/telegraf/telegraf.conf, "/etc/telegraf/telegraf.d/*.conf", /etc/default/telegraf]
  restart_for: [/etc/default/telegraf]
  reload_signals: [HUP]
  processes: [telegraf]

# Debian 12 zabbix-agent 6.0: its unit, zabbix_agentd(8), postinst. The command reloads only user parameters.
zabbix-agent:
  units: [zabbix-agent]
  packages: [zabbix-agent]
  reads: [/etc/zabbix/zabbix_agentd.conf, "/etc/zabbix/zabbix_agentd.conf.d/*.conf", "/etc/zabbix/zabbix_agentd.d/*.conf"]
  restart_for: [/etc/zabbix/zabbix_agentd.conf]
  reload_commands: ["zabbix_agentd userparameter_reload"]
  processes: [zabbix_agentd]
  ports: ["10050"]
  restarted_by_deb: true

# Debian 12 zabbix-agent2 6.0: its unit, zabbix_agent2(8), postinst. The command reloads only user parameters.
zabbix-agent2:
  units: [zabbix-agent2]
  packages: [zabbix-agent2]
  reads: [/etc/zabbix/zabbix_agent2.conf, "/etc/zabbix/zabbix_agent2.d/*.conf", /etc/zabbix/zabbix_agent2.d/plugins.d/, /etc/default/zabbix-agent2]
  restart_for: [/etc/zabbix/zabbix_agent2.conf, /etc/zabbix/zabbix_agent2.d/plugins.d/, /etc/default/zabbix-agent2]
  reload_commands: ["zabbix_agent2 userparameter_reload"]
  processes: [zabbix_agent2]
  ports: ["10050"]
  restarted_by_deb: true

# Debian 12 snmpd 5.9: snmpd.service, snmpd.conf(5), postinst.
snmpd:
  units: [snmpd]
  packages: [snmpd, net-snmp]
  reads: [/etc/snmp/snmpd.conf, /etc/snmp/snmpd.local.conf, /etc/snmp/snmpd.conf.d/]
  reload_signals: [HUP]
  processes: [snmpd]
  restarted_by_deb: true

# Debian 12 samba 4.17: smbd.service, smbd(8), postinst. It rereads most of smb.conf by itself, so that file is left out.
samba:
  units: [smbd, smb]
  packages: [samba]
  reads: [/etc/default/samba, /etc/sysconfig/samba]
  restart_for: [/etc/default/samba, /etc/sysconfig/samba]
  reload_commands: ["smbcontrol reload-config"]
  reload_signals: [HUP]
  processes: [smbd]
  ports: ["445", "139"]
  restarted_by_deb: true

# Debian 12 sssd-common 2.8: sssd.service, sssd(8), postinst. HUP only reopens the logs.
sssd:
  units: [sssd]
  packages: [sssd, sssd-common]
  reads: [/etc/sssd/sssd.conf, /etc/sssd/conf.d/, /etc/default/sssd, /etc/sysconfig/sssd]
  restart_for: [/etc/sssd/sssd.conf, /etc/sssd/conf.d/, /etc/default/sssd, /etc/sysconfig/sssd]
  processes: [sssd]
  restarted_by_deb: true
  starts_by_itself: true

# Debian 12 tor 0.4: tor.service, tor@default.service, tor(1), postinst.
tor:
  units: [tor, "tor@default"]
  packages: [tor]
  reads: [/etc/tor/torrc]
  reload_signals: [HUP]
  processes: [tor]
  ports: ["9050"]
  restarted_by_deb: true

# Debian 12 supervisor 4.2: supervisor.service, supervisorctl's source, postinst.
supervisor:
  units: [supervisor, supervisord]
  packages: [supervisor]
  reads: [/etc/supervisor/supervisord.conf, "/etc/supervisor/conf.d/*.conf", /etc/supervisord.conf, "/etc/supervisord.d/*.ini"]
  reload_commands: ["supervisorctl reload", "supervisorctl update"]
  reload_signals: [HUP]
  processes: [supervisord]
  clients: [supervisorctl]
  login_files: [supervisord.conf]
  restarted_by_deb: true

# Debian 12 slapd 2.5: init script, maintainer scripts.
slapd:
  units: [slapd]
  packages: [slapd, openldap-servers]
  reads: [/etc/ldap/slapd.conf, /etc/ldap/slapd.d/, /etc/openldap/slapd.conf, /etc/openldap/slapd.d/, /etc/default/slapd, /etc/sysconfig/slapd]
  restart_for: [/etc/ldap/slapd.conf, /etc/ldap/slapd.d/, /etc/openldap/slapd.conf, /etc/openldap/slapd.d/, /etc/default/slapd, /etc/sysconfig/slapd]
  processes: [slapd]
  clients: [ldap_attr, ldap_attrs, ldap_entry, ldap_passwd, ldap_search]
  login_files: [slapd.conf, /etc/default/slapd, /etc/sysconfig/slapd]
  ports: ["389", "636"]
  restarted_by_deb: true
