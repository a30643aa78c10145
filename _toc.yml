format: jb-book
root: book/index
parts:
  - caption: Before you start
    chapters:
      - file: book/primer
      - file: book/your-recording
  - caption: Speech out of noise
    numbered: 1
    chapters:
      - file: book/01-plain-nmf
      - file: book/02-separating
      - file: book/03-source-filter
  - caption: Adapting to the speaker
    numbered: 1
    chapters:
      - file: book/04-deformations
      - file: book/05-tensors
      - file: book/06-constraints
      - file: book/07-experiments
  - caption: Two views of one story
    numbered: 1
    chapters:
      - file: book/08-cofactorization
      - file: book/09-who-spoke-when
  - caption: Learning from many voices
    numbered: 1
    chapters:
      - file: book/10-learning-the-deformation
      - file: book/11-deep-nmf
  - caption: In a course
    chapters:
      - file: book/teachers
      - file: book/assignment-1
      - file: book/assignment-2
      - file: book/assignment-3
  - caption: Appendices
    chapters:
      - file: book/manual
      - file: book/api
      - file: book/measurements
      - file: book/gradients
      - file: book/notation
      - file: book/glossary
      - file: book/papers
      - file: book/contributing
      - file: book/credits
      - file: book/references
