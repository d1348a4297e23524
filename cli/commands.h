/* One file a command. Each takes its own name in argv[0] and returns the exit code. */
#pragma once

enum exit_code { EXIT_CLEAN = 0, EXIT_FINDINGS = 1, EXIT_CANNOT_RUN = 2, EXIT_UNKNOWN = 3 };

enum exit_code command_alerts(int argc, char **argv);
enum exit_code command_backup(int argc, char **argv);
enum exit_code command_cables(int argc, char **argv);
enum exit_code command_check(int argc, char **argv);
enum exit_code command_diff(int argc, char **argv);
enum exit_code command_doctor(int argc, char **argv);
enum exit_code command_export(int argc, char **argv);
enum exit_code command_fattree(int argc, char **argv);
enum exit_code command_host(int argc, char **argv);
enum exit_code command_job(int argc, char **argv);
enum exit_code command_mark(int argc, char **argv);
enum exit_code command_ports(int argc, char **argv);
enum exit_code command_retire(int argc, char **argv);
enum exit_code command_routes(int argc, char **argv);
enum exit_code command_silence(int argc, char **argv);
enum exit_code command_sm(int argc, char **argv);
enum exit_code command_status(int argc, char **argv);
enum exit_code command_sweep(int argc, char **argv);
enum exit_code command_test_alert(int argc, char **argv);
enum exit_code command_top(int argc, char **argv);
enum exit_code command_trace(int argc, char **argv);
