store_uses = [checks, formats, sqlite, zlib]
store = declare_dependency(
  link_with: static_library('store',
    'baseline.c',
    'codec.c', 'database.c', 'history.c', 'journal.c', 'samples.c', 'store.c', 'topology.c',
    'undertakings.c',
    'block.c', 'layout.c', 'refile.c', 'retention.c', 'rollup.c', 'series.c', 'usages.c',
    migrations_source,
    dependencies: store_uses),
  dependencies: store_uses)
