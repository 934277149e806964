- id: adflint
  name: adflint
  description: Checks the changed definitions and deployment files, and the pipelines that call a changed procedure.
  entry: adflint check --allow-empty
  language: python
  # The CSV files are the stage configurations of azure.datafactory.tools.
  files: '(?i)\.(json|sql|schedules)$|(^|/)(config[^/]*|(deployment|configs?)/[^/]*)\.csv$'
  # Parallel processes would each read the whole factory.
  require_serial: true

- id: adflint-project
  name: adflint (whole project)
  description: Checks every definition on every commit, so it also sees what a deleted file breaks.
  entry: adflint check
  language: python
  pass_filenames: false
  always_run: true
