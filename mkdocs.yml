site_name: rast-ref
site_description: The reference implementation of RAST, provably best geometric matching

theme:
  name: readthedocs
  highlightjs: false

extra_css: [site.css]

nav:
  - index.md
  - Learn:
      - tutorial.md
      - explain.md
      - soundness.md
      - paper.md
      - comparison.md
      - matchers.md
      - exercises.md
  - Use:
      - align.md
      - chance.md
      - match.md
      - detection.md
      - template.md
      - files.md
  - Extend and port:
      - plugins.md
      - contracts.md
      - porting.md
      - specification.md
  - Reference:
      - api.md
      - performance.md
      - speed.md
      - features.md
      - accuracy.md
      - caltech.md

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

markdown_extensions:
  - md_in_html
  - toc: {permalink: true}
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - pymdownx.snippets:
      base_path: !relative $config_dir
      check_paths: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: null
            extensions: [scripts/docstrings.py]
            heading_level: 3
            members_order: source
            show_root_heading: true
            show_root_full_path: false
            show_source: false
