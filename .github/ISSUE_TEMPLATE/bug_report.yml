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
  - type: input
    id: system
    attributes:
      label: System and version
      description: Your operating system, and the output of `fluister --version`.
    validations:
      required: true
  - type: textarea
    id: devices
    attributes:
      label: Output of `fluister devices --verbose`
      render: text
    validations:
      required: true
  - type: textarea
    id: verify
    attributes:
      label: Output of `fluister verify -m tiny`
      description: Include this for a wrong result or a crash. Add `--device NAME` if you chose a device.
      render: text
  - type: textarea
    id: bench
    attributes:
      label: Output of `fluister bench --device NAME` and `fluister bench op`
      description: Include this for a slow device. Add `-m MODEL` to the first command, with the model that you use.
      render: text
