usual: &usual
  node: alder
apps:
  - <<: *usual
    name: db
  - <<: *usual
    name: git
    node: birch
