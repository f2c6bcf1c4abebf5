# Runs a manifest. A shared runner's timings are noisy: use it to check that a study runs, not to publish its times.
name: Study

on:
  workflow_dispatch:
    inputs:
      manifest:
        description: A manifest in the repository, or the name of a shipped one
        default: cross-dataset.yaml
        required: true
      profile:
        description: One of its profiles, or "none"
        default: containers
        required: true
  push:
    tags: ['v*', 'study-*']

permissions:
  contents: read

env:
  MANIFEST: ${{ inputs.manifest || 'cross-dataset.yaml' }}
  PROFILE: ${{ inputs.profile || 'containers' }}
  HIFUN_CACHE: ${{ github.workspace }}/.hifun-cache

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 'lts/*'
          cache: npm
      - run: npm ci --no-audit --no-fund

      # Only data is kept: measurements belong to the machine that took them.
      - uses: actions/cache@v4
        with:
          path: .hifun-cache/generated
          key: datasets-${{ env.MANIFEST }}-${{ env.PROFILE }}-${{ hashFiles('datasets/**', 'workflows/**', 'containers/**', 'harness/ingest/**') }}
          restore-keys: datasets-${{ env.MANIFEST }}-${{ env.PROFILE }}-

      - name: Run the manifest
        shell: bash
        run: |
          flags=(--out run)
          [ "$PROFILE" = none ] || flags+=(--profile "$PROFILE")
          npm run -s workflow -- "${flags[@]}" -- "$MANIFEST" | tee findings.txt

      - name: Put the tables in the job summary
        if: ${{ !cancelled() }}
        shell: bash
        run: |
          shopt -s nullglob
          {
            cat findings.txt
            # A summary holds 1 MiB, so a long table is left to the artifact.
            for table in run/tables/*.md; do
              [ "$(wc -c <"$table")" -lt 30000 ] || continue
              printf '\n## %s\n\n' "$(basename "$table" .md)"
              cat "$table"
            done
          } >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          include-hidden-files: true
          path: |
            run
            .hifun-cache/logs
