# Salt's state modules. `StateModule` in src/catalogue.rs explains each field. A name that ends in
# `_` stands for all modules that start with it.
acl: {}
alias: {}
alternatives: {}
apache: {}
apache_: {}
archive: {}
at: {has_mod_watch: true}
augeas: {}
beacon: {}
blockdev: {}
chocolatey: {}
cmd: {has_mod_watch: true}
composer: {}
cron: {}
debconf: {}
disk: {}
docker_container: {has_mod_watch: true}
docker_image: {has_mod_watch: true}
docker_network: {}
docker_volume: {}
environ: {}
etcd: {has_mod_watch: true}
event: {has_mod_watch: true}
file:
  effects:
    managed: writes
    serialize: writes
    append: writes
    prepend: writes
    replace: writes
    blockreplace: writes
    line: writes
    comment: writes
    uncomment: writes
    keyvalue: writes
    copy: writes
    patch: writes
    decode: writes
    recurse: writes
    absent: deletes
firewalld: {}
gem: {}
git: {}
gpg: {}
grains: {}
group: {}
hg: {}
host: {}
http: {}
ini:
  effects:
    options_present: writes
    options_absent: writes
    sections_present: writes
    sections_absent: writes
ipset: {}
iptables: {}
kernelpkg: {has_mod_watch: true}
keyboard: {}
kmod: {}
locale: {}
logrotate: {}
loop: {}
lvm: {}
module: {has_mod_watch: true}
mongodb_: {}
mount: {has_mod_watch: true}
mysql_: {}
network: {}
nftables: {}
npm: {}
ntp: {}
pip: {}
pkg: {has_mod_watch: true}
pkgrepo: {}
postgres_: {}
process: {}
rabbitmq_: {}
raid: {}
reg: {}
salt: {}
saltutil: {}
schedule: {}
selinux: {}
service:
  has_mod_watch: true
  effects:
    running: starts
    dead: stops
    masked: masks
    unmasked: unmasks
ssh_auth: {}
ssh_known_hosts: {}
supervisord: {has_mod_watch: true}
svn: {}
sysctl: {}
sysfs: {}
test: {has_mod_watch: true}
timezone: {}
tomcat: {has_mod_watch: true}
user: {}
virtualenv: {}
win_: {}
x509: {}
