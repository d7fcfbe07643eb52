- id: flushline
  name: flushline
  description: Finds handlers that are notified and then skipped, lost or flushed too late.
  entry: flushline check
  language: python
  files: \.(ya?ml|sls|jinja|cfg)$
  # A change to one file can break a handler in another.
  pass_filenames: false
  require_serial: true
