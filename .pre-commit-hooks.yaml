- id: dataset-audit
  name: dataset-audit
  description: Audit each changed table.
  entry: dataset-audit check
  language: python
  files: (?i)\.(csv|tsv|jsonl|ndjson|parquet|feather|arrow|xlsx)(\.(gz|bz2|zst))?$
  require_serial: true

- id: dataset-audit-config
  name: dataset-audit
  description: Audit the datasets that the config lists, whenever a table, the config or the baseline changes.
  entry: dataset-audit check
  language: python
  files: (?i)(\.(csv|tsv|jsonl|ndjson|parquet|feather|arrow|xlsx)(\.(gz|bz2|zst))?|(dataset-audit|pyproject)\.toml|baseline\.json)$
  pass_filenames: false
