-- Behind the current tables, this makes up a later format, in which every table has changed.
CREATE TABLE added_rows (id INTEGER PRIMARY KEY, value TEXT);

ALTER TABLE meta_rows ADD COLUMN added TEXT;
ALTER TABLE diagnostic_rows ADD COLUMN added TEXT;
ALTER TABLE device_rows ADD COLUMN added TEXT;
ALTER TABLE stream_rows ADD COLUMN added TEXT;
ALTER TABLE thread_rows ADD COLUMN added TEXT;
ALTER TABLE graph_rows ADD COLUMN added TEXT;
ALTER TABLE function_rows ADD COLUMN added TEXT;
ALTER TABLE node_rows ADD COLUMN added TEXT;
ALTER TABLE kernel_rows ADD COLUMN added TEXT;
ALTER TABLE transfer_rows ADD COLUMN added TEXT;
ALTER TABLE stat_rows ADD COLUMN added TEXT;
ALTER TABLE edge_rows ADD COLUMN added TEXT;
ALTER TABLE execution_rows ADD COLUMN added TEXT;
ALTER TABLE launch_rows ADD COLUMN added TEXT;
ALTER TABLE scope_run_rows ADD COLUMN added TEXT;
ALTER TABLE host_call_rows ADD COLUMN added TEXT;
ALTER TABLE wait_rows ADD COLUMN added TEXT;
ALTER TABLE file_rows ADD COLUMN added TEXT;
ALTER TABLE line_text_rows ADD COLUMN added TEXT;
ALTER TABLE ptx_rows ADD COLUMN added TEXT;
ALTER TABLE function_code_rows ADD COLUMN added TEXT;
ALTER TABLE frame_rows ADD COLUMN added TEXT;
ALTER TABLE code_range_rows ADD COLUMN added TEXT;
ALTER TABLE sample_rows ADD COLUMN added TEXT;
ALTER TABLE call_site_rows ADD COLUMN added TEXT;
ALTER TABLE node_rows ADD COLUMN weight INTEGER NOT NULL DEFAULT 7;
