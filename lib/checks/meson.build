subdir('drift')
subdir('fattree')
subdir('health')
subdir('plan')
subdir('routes')
subdir('subnet')
subdir('usage')

checks_uses = [model]
checks = declare_dependency(
  link_with: static_library('checks',
    drift_sources,
    fattree_sources,
    health_sources,
    plan_sources,
    routes_sources,
    subnet_sources,
    usage_sources,
    dependencies: checks_uses),
  dependencies: checks_uses)
