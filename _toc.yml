format: jb-book
root: book/index
parts:
  - caption: Speech out of noise
    numbered: 1
    chapters:
      - file: book/01-plain-nmf
      - file: book/02-separating
      - file: book/03-source-filter
  - caption: Appendices
    chapters:
      - file: book/manual
      - file: book/measurements
      - file: book/references
