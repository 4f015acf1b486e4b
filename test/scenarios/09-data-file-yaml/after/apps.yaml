# Who runs where.
- name: db
  node: 'alder' # has the SSDs
- name: git
  node: 'birch' # for now
