site_name: Runbook
theme:
  name: mkdocs
  # It would be loaded from a third party.
  highlightjs: false
extra_javascript:
  - http://127.0.0.1:8080/embed.js
