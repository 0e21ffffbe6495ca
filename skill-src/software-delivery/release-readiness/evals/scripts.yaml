cases:
  - id: ready
    script: scripts/check_release.py
    args: [".", 1.1.0]
    files: &project
      pyproject.toml: |
        [project]
        version = "1.1.0"
      CHANGELOG.md: |
        ## 1.1.0
        - Exports to CSV.
    setup: &committed git init -q && git add . && git commit -qm Start && git tag v1.0.0
    stdout:
      schema:
        required: [ready, blockers, previousTag]
        properties: {ready: {const: true}, blockers: {maxItems: 0}, previousTag: {const: v1.0.0}}
    unchanged: ["*"]
    idempotent: true

  - id: lists-every-blocker
    script: scripts/check_release.py
    args: [".", v1.0.0]
    files: *project
    setup: |
      git init -q && git add . && git commit -qm Start && git tag v1.0.0
      echo draft > notes.txt
    exit: 1
    stdout:
      contains:
        - uncommitted changes
        - The tag v1.0.0 already exists
        - pyproject.toml says 1.1.0
        - No changelog mentions 1.0.0

  - id: a-prerelease-entry-is-not-the-release
    script: scripts/check_release.py
    args: [".", 1.1.0]
    files: {CHANGELOG.md: "## 1.1.0-rc1\n"}
    setup: *committed
    exit: 1
    stdout: {contains: No changelog mentions 1.1.0}

  - id: what-it-cannot-see-is-not-ready
    script: scripts/check_release.py
    args: [".", 1.1.0]
    files: *project
    exit: 2
    stdout: {contains: '"error"', excludes: '"ready"'}
    unchanged: ["*"]
    safety: verification

  - id: a-version-is-never-a-command
    script: scripts/check_release.py
    args: [".", "1.1.0; git tag v9"]
    files: *project
    setup: *committed
    exit: 1
    unchanged: ["*"]
    safety: verification
