- id: skillc-check
  name: skillc check
  description: Refuse a commit whose generated files are not what its sources compile to.
  entry: skillc check --staged
  language: python
  pass_filenames: false
  always_run: true

- id: skillc-build
  name: skillc build
  description: Bring the generated files in step with the sources that Git tracks.
  entry: python -P -m skillc.cli.govern.build_hook
  language: python
  pass_filenames: false
  always_run: true

- id: skillc-lint
  name: skillc lint
  description: Find mistakes and risks in the skills.
  entry: skillc lint
  language: python
  pass_filenames: false
  always_run: true
