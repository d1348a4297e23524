sim_uses = [mad]
sim = declare_dependency(
  link_with: static_library('sim',
    'agents.c', 'demo.c', 'fat_tree.c', 'io_agent.c', 'picture.c', 'routing.c', 'sim.c', 'transport.c',
    dependencies: sim_uses),
  dependencies: sim_uses)
