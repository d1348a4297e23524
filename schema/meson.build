# In order. A released migration never changes: the database's user_version counts those applied.
migrations = files('001.sql', '002.sql', '003.sql')

embed = find_program('embed.sh')
migrations_source = custom_target('migrations',
  input: migrations, output: 'migrations.c', capture: true,
  command: [embed, 'schema_migrations', '@INPUT@'])
openapi_source = custom_target('openapi',
  input: 'openapi.json', output: 'openapi.c', capture: true,
  command: [embed, 'schema_openapi', '@INPUT@'])
