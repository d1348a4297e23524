# Alert rules for Prometheus. They expect the job to be named "fabwatch" and every series to have a
# `fabric` label; docs/scaling.md has the scrape configuration that gives both.
#
# fabwatchd judges the fabric itself, so these pass its verdict on and watch the watcher. Alerts about
# a fabric drop the `instance` label, so two daemons on one fabric give one page.
groups:
  - name: fabwatch-fabric
    rules:
      - alert: FabricFault
        expr: |
          max by (fabric, rule, severity) (
            fabwatch_alerts_unattended{severity!="info", rule!~"monitor-blind|storage-failing"}
          ) > 0
        annotations:
          summary: "{{ $labels.fabric }}: {{ $value }} of {{ $labels.rule }}"
          description: "'fabwatch alerts' names the cables and hosts."

      - alert: FabricUnwatched
        expr: |
          group by (fabric) (last_over_time(fabwatch_up[1d]))
            unless on (fabric) fabwatch_up == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.fabric }}: no daemon can see the fabric"
          description: "Its state is unknown. Run 'fabwatch doctor' where the daemon runs."

  - name: fabwatch-daemon
    rules:
      - alert: FabwatchNotScraped
        expr: absent(up{job="fabwatch"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Prometheus has no target in the job fabwatch"

      - alert: FabwatchDown
        expr: up{job="fabwatch"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"

      - alert: FabwatchBlind
        expr: fabwatch_up == 0 and on (fabric) fabwatch_up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot see {{ $labels.fabric }}, but another daemon can"

      - alert: FabwatchStorageFailing
        expr: fabwatch_storage_failing == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is not storing the history of {{ $labels.fabric }}"

      - alert: FabwatchReloadFailed
        expr: max by (instance) (fabwatch_config_reload_failed) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} refused its new configuration"
          description: "It runs on the old one. 'fabwatchd --check-config' names the error."
