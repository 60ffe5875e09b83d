-- name: all
SELECT id, value FROM facts;

-- name: set
INSERT INTO facts (id, value) VALUES (:id, :value) ON CONFLICT (id) DO UPDATE SET value = excluded.value;
