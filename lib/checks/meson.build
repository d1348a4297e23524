checks_uses = [model]
checks = declare_dependency(dependencies: checks_uses)
