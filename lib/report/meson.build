report_uses = [checks, formats]
report = declare_dependency(
  link_with: static_library('report',
    'audit_report.c',
    'alert_json.c',
    'fattree_json.c',
    'fattree_options.c',
    'fattree_text.c',
    'subnet_json.c',
    'findings_text.c',
    'inventory.c',
    dependencies: report_uses),
  dependencies: report_uses)
