-- The PostgreSQL driver's own statements. Every other file here is for both databases.

-- name: session
-- Each query has an index made for it, so plans are fixed once and never follow the statistics of a young table.
-- A client that stops or vanishes in a transaction loses the write lock before the other writers time out.
SELECT pid, extract(epoch FROM backend_start)::text AS started,
  extract(epoch FROM pg_postmaster_start_time())::float8 AS up_since,
  (SELECT count(set_config(name, value, false)) FROM (VALUES
    ('search_path', :schema), ('teamrpc.connection', :token),
    ('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on')),
    ('extra_float_digits', '3'),
    ('plan_cache_mode', 'force_generic_plan'), ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('jit', 'off'),
    ('idle_in_transaction_session_timeout', '25s'), ('lock_timeout', '5s'),
    ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'),
    ('tcp_user_timeout', '25s')
  ) AS settings (name, value)) AS settings
FROM pg_stat_get_activity(pg_backend_pid());

-- name: whose_session
SELECT current_setting('teamrpc.connection', true) AS token;

-- name: end_backend
SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(:pid) WHERE extract(epoch FROM backend_start)::text = :started;

-- name: lock_for_writing
SELECT set_config('lock_timeout', :limit, true), pg_advisory_xact_lock(:lock);

-- name: moment
SELECT date_part('epoch', clock_timestamp()) AS now;

-- name: writing_moment
SELECT date_part('epoch', clock_timestamp()) AS now, pg_current_xact_id()::text::bigint AS transaction;

-- name: schema
SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = :schema) AS made,
  EXISTS (SELECT FROM pg_tables WHERE schemaname = :schema AND tablename = 'facts') AS filled;

-- name: create_receipts
-- A circular buffer of recent commits. pg_xact_status would not do: after a crash, an unlogged transaction's id is used again.
CREATE TABLE receipts (slot BIGINT PRIMARY KEY, transaction BIGINT NOT NULL, token TEXT NOT NULL) WITH (fillfactor = 80);

-- name: leave_receipt
INSERT INTO receipts VALUES (:transaction::bigint % 16384, :transaction, :token)
ON CONFLICT (slot) DO UPDATE SET transaction = excluded.transaction, token = excluded.token;

-- name: receipt
SELECT transaction, token FROM receipts WHERE slot = :transaction::bigint % 16384;

-- name: ring
SELECT pg_notify(channel, '') FROM unnest(:channels::text[]) AS channel;

-- name: show_presence
SELECT pg_advisory_lock(:lock);

-- name: end_presence
SELECT pg_advisory_unlock(:lock);

-- name: present
SELECT lock FROM unnest(:locks::bigint[]) AS lock WHERE NOT pg_try_advisory_xact_lock_shared(lock);
