-- The builder charges each call stack to the tracer, and none of ours ran.
DELETE FROM host_span_rows WHERE cause = 2;
DELETE FROM diagnostic_rows WHERE code = 'journal_fallback';

-- Kineto gives one sum for shared memory, and for AMD's devices no resources at all.
UPDATE kernel_rows SET dynamic_shared_bytes = NULL, local_bytes = NULL
WHERE (SELECT value FROM meta_rows WHERE key = 'imported_from') = 'torch.profiler';
UPDATE kernel_rows SET registers = NULL, shared_bytes = NULL WHERE registers = 0;
