name: Bug report
description: A wrong result, a crash, or a device that is missing or slow
body:
  - type: textarea
    id: what
    attributes:
      label: What happened
      description: The command that you ran, its full output with `--verbose`, and what you expected.
    validations:
      required: true
  - type: textarea
    id: report
    attributes:
      label: Report of your machine
      description: Run `fluister report`, and attach the file that it writes. Add `-m MODEL` for a wrong result or a crash.
    validations:
      required: true
