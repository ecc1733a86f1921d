# Build with `make docs`.
site_name: longcounsel
site_dir: build/site
strict: true
use_directory_urls: false  # links then work without a web server
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/mkdocs_hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # it would load from another host
  navigation_depth: 2
extra_css: [tables.css]

markdown_extensions:
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [build/api]
          options:
            filters: ["!^_"]
            show_attribute_values: false
            show_labels: false
            members_order: __all__
            separate_signature: true
            show_if_no_docstring: true
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
            docstring_section_style: list

nav:
  - Start:
      - Overview: overview.md
      - Index: index.md
      - Glossary: glossary.md
      - Tutorial: tutorial.md
      - Measurements: measurements.md
  - Task guides:
      - Sources: sources.md
      - Cues: cues.md
      - Engines: engines.md
      - Providers: providers.md
      - GPUs: gpu.md
      - Docker: docker.md
      - Roles: roles.md
      - Checking a setup: doctor.md
      - Resuming: resuming.md
      - Scheduling: scheduling.md
      - Report and viewer: report.md
      - Report and viewer: report.md
      - Review: review.md
      - Publishing: publishing.md
      - Evaluation: evaluation.md
      - Trackers: trackers.md
      - Real interviews: real-interviews.md
      - Python: python.md
  - How it works:
      - Method: method.md
      - Dialogue: dialogue.md
      - Guards: guards.md
      - Audits: audits.md
      - Throughput: throughput.md
      - Architecture: architecture.md
  - Reference:
      - Commands: commands.md
      - Configuration: config.md
      - Python API: api.md
      - Release format: release.md
      - Changelog: changelog.md
      - Contributing: contributing.md
