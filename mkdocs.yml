site_name: rast-ref
site_description: The reference implementation of RAST, provably best geometric matching

# The site needs no network and no server: it opens at site/index.html.
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
extra_css: [theme/site.css]
extra:
  polyfills: [theme/iframe-worker.js]
hooks: [scripts/site_hooks.py]

nav:
  - Overview: index.md
  - Tutorial:
      - tutorial.md
      - explain.md
      - exercises.md
  - How-to guides:
      - align.md
      - find.md
      - match.md
      - detection.md
      - plugins.md
      - porting.md
  - Explanation:
      - soundness.md
      - speed.md
      - chance.md
      - paper.md
      - comparison.md
      - matchers.md
  - Reference:
      - api.md
      - glossary.md
      - files.md
      - contracts.md
      - specification.md
      - performance.md
      - accuracy.md

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

markdown_extensions:
  - md_in_html
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.snippets:
      base_path: !relative $config_dir
      check_paths: true

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: null
            extensions: [scripts/docstrings.py]
            heading_level: 3
            filters: ["!^_", "^__call__$"]
            line_length: 100
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_toc_entry: false
            show_source: false
