/* Every resource. router.c routes to them. */
#pragma once

#include "api/request.h"

/* access.c */
void resource_identity(struct request *request);

/* plan_resource.c */
void resource_plan(struct request *request);

/* baseline_view.c */
void resource_baseline(struct request *request);

/* desk_resources.c */
void resource_alert(struct request *request);
void resource_silences(struct request *request);
void resource_marks(struct request *request);
void resource_mark(struct request *request);
void resource_host(struct request *request);
void resource_cables(struct request *request);
void resource_receivers(struct request *request);

/* fabric_resources.c */
void resource_search(struct request *request);
void resource_nodes(struct request *request);
void resource_node(struct request *request);
void resource_links(struct request *request);
void resource_ports(struct request *request);
void resource_port(struct request *request);

/* health_resources.c */
void resource_summary(struct request *request);
void resource_fabrics(struct request *request);
void resource_findings(struct request *request);
void resource_alerts(struct request *request);
void resource_fattree(struct request *request);
void resource_healthz(struct request *request);
void resource_readyz(struct request *request);

/* history_resources.c */
void resource_events(struct request *request);
void resource_diff(struct request *request);

/* port_history.c */
void resource_port_history(struct request *request);

/* usage_resources.c */
void resource_top(struct request *request);
void resource_job(struct request *request);

/* traffic_resource.c */
void resource_traffic(struct request *request);

/* subnet_resources.c */
void resource_sm(struct request *request);
void resource_routes(struct request *request);
void resource_trace(struct request *request);

/* metrics.c */
void resource_metrics(struct request *request);

/* stream.c */
void resource_stream(struct request *request);

/* ufm_events.c */
void resource_ufm_alarms(struct request *request);
void resource_ufm_alarm(struct request *request);
void resource_ufm_events(struct request *request);
void resource_ufm_event(struct request *request);

/* ufm_resources.c */
void resource_ufm_systems(struct request *request);
void resource_ufm_ports(struct request *request);
void resource_ufm_links(struct request *request);
void resource_ufm_versioning(struct request *request);
void resource_ufm_version(struct request *request);

/* dashboard.c */
void resource_dashboard(struct request *request);
