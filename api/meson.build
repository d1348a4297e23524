subdir('web')

api_uses = [config, store, gnutls, libmicrohttpd, zlib]
api = declare_dependency(
  link_with: static_library('api',
    'desk_resources.c',
    openapi_source,
    'access.c',
    'baseline_view.c',
    'credentials.c',
    'csv_table.c',
    'dashboard.c', dashboard_files,
    'exposition.c',
    'listener.c',
    'stream.c',
    'ufm_events.c',
    'ufm_model.c',
    'ufm_resources.c',
    'past.c', 'port_history.c', 'query.c', 'usage_resources.c',
    'route_view.c', 'subnet_resources.c',
    'body.c', 'fabric_resources.c', 'health_resources.c', 'history_resources.c', 'metrics.c',
    'page.c', 'plan_resource.c', 'port_metrics.c', 'request.c', 'server.c', 'view.c',
    include_directories: top_include, dependencies: api_uses),
  include_directories: top_include, dependencies: api_uses)
