# The manual as a site. `make docs` builds it in build/site.
site_name: hpdev
site_dir: build/site
strict: true
use_directory_urls: false # so that the site can be read from a folder

theme:
  name: readthedocs
  highlightjs: false # it would come from the network
  navigation_depth: 2
extra_css: [style.css]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            extensions: [tools/runtime_docstrings.py]
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - index.md
      - install.md
      - tutorial.md
  - How to:
      - units.md
      - populations.md
      - hamiltonian.md
      - neurons.md
      - networks.md
      - delays.md
      - xppaut.md
      - basins.md
      - clusters.md
  - Charts:
      - charts.md
      - kinds.md
      - attractors.md
      - bifurcations.md
      - switches.md
      - plots.md
      - explorer.md
      - long-runs.md
  - Linear algebra:
      - linear-algebra.md
      - echelon-forms.md
      - large-products.md
      - linpack.md
  - Devices:
      - devices.md
      - openmp-offload.md
      - tuning.md
  - Methods:
      - methods.md
      - performance.md
      - platforms.md
      - architecture.md
  - Reference:
      - equations.md
      - catalogue.md
      - command-line.md
      - configuration.md
      - files.md
      - reference.md
