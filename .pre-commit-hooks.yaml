- id: utc-update
  name: regenerate FileCheck lines
  description: Regenerates the checks of LLVM and Clang tests that have a header.
  entry: utc update --update-only
  language: rust
  files: &tests \.(ll|mir|mlir|s|txt|test|yaml|td|c|cc|cpp|cxx|cppm|cl|clcpp|cu|hip|hlsl|m|mm)$
  # utc uses every core by itself.
  require_serial: true
- id: utc-check
  name: check FileCheck lines
  description: Fails if the generated checks of an LLVM or Clang test are stale.
  entry: utc check --update-only
  language: rust
  files: *tests
  require_serial: true
