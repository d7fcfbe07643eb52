- shell: systemctl daemon-reload && nginx -t && systemctl restart nginx; service cron stop
  # => daemon-reload
  # => restarts nginx
  # => stops cron
- shell: |
    set -e
    # systemctl stop commented
    LANG=C timeout 30 systemctl \
      restart nginx >/dev/null 2>&1
  # => restarts nginx
- raw: systemctl daemon-reload && \ systemctl start nginx
  # => daemon-reload
  # => starts nginx
- command: bash -ec 'systemctl stop a; systemctl start b'
  # => stops a
  # => starts b
- command: echo a && systemctl restart nginx
  # => nothing
- shell: echo "a; systemctl restart nginx" $(true; systemctl stop nginx)
  # => nothing
- shell: |
    cat > /usr/local/bin/bounce <<'END'
    systemctl restart nginx
    END
    systemctl start cron
  # => starts cron
  # => writes /usr/local/bin/bounce
- shell: systemctl restart "$UNIT" 'ceph-*'
  # => nothing

- shell: systemctl reload nginx || systemctl restart nginx
  # => reloads nginx
- shell: |
    pgrep nginx ||
      systemctl start nginx
    systemctl start cron
  # => starts cron
- shell: test -f /etc/a && systemctl restart nginx
  # => nothing
- shell: systemctl is-active nginx && systemctl restart nginx
  # => nothing
- shell: |
    if [ -f /etc/a ]; then
      for n in 1 2; do systemctl stop a; done
      systemctl stop b
    fi
    systemctl daemon-reload
  # => daemon-reload
- shell: |
    case "$1" in
      a) systemctl stop a ;;
    esac
    bounce() { systemctl restart b; }
    function halt { systemctl stop b; }
    true || (systemctl stop c; systemctl stop d)
    systemctl start e
  # => starts e
- shell: test -f /etc/a || exit 0; systemctl restart nginx
  # => nothing
- shell: nginx -t || exit 1; systemctl restart nginx
  # => restarts nginx
- shell: echo a > /etc/app/a.conf 2>/dev/null
  # => writes /etc/app/a.conf
- shell: echo a | sudo tee -a /etc/app/a.conf >/dev/null
  # => writes /etc/app/a.conf
- command: sed -i.bak -e s/a/b/ /etc/a.conf
  # => writes /etc/a.conf
- command: sed -n s/i/b/p /etc/a.conf
  # => nothing
- command: install -m 0755 /tmp/app /usr/local/bin
  # => writes /usr/local/bin/app
- command: rm -f /etc/app/old.conf old.conf
  # => deletes /etc/app/old.conf
