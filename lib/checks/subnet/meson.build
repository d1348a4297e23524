subnet_sources = files(
  'addresses.c',
  'fold.c',
  'link_ends.c',
  'managers.c',
  'partitions.c',
  'settling.c',
  'subnet.c',
  'transitions.c',
)
